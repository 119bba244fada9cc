"""The clouds' default chains of credentials. Every issuer is a mock on loopback that a variable names."""

import json
import time
from urllib.parse import parse_qs

import pytest

import lab
from mock_server import BUCKET, MockServer
from packing import ingest, put
from records import ago

KEYS = {"AccessKeyId": "issued", "SecretAccessKey": "hush", "Expiration": ago(hours=-1)}
ROLES = "latest/meta-data/iam/security-credentials/"


@pytest.fixture
def issuer():
    with MockServer() as server:
        yield server


@pytest.fixture
def bucket(mock, small_core):
    """It refuses anonymous requests."""
    mock.objects = {"cores/core": small_core.data}
    mock.fault = lambda handler: not handler.headers["Authorization"] and handler.refuse(403, "AccessDenied")
    return mock


def from_s3(bucket, env, status=0):
    env = {"AWS_ENDPOINT_URL": bucket.url} | env
    return lab.run("analyze", f"s3://{BUCKET}/cores/core", "--retries", 0, env=env, status=status)


def from_azure(bucket, env, status=0):
    env = {"AZURE_STORAGE_SERVICE_ENDPOINT": bucket.url, "AZURE_TOKEN_CREDENTIALS": "prod"} | env
    return lab.run("analyze", f"az://{BUCKET}/cores/core", "--retries", 0, env=env, status=status)


def signer(bucket):
    """The key, the region and the session of the last request."""
    headers = bucket.requests[-1].headers
    key, _, region = headers["Authorization"].split("Credential=")[1].split("/")[:3]
    return key, region, headers["x-amz-security-token"]


def home_with(folder, **files):
    for name, text in files.items():
        put(folder / ".aws" / name, text)
    return {"HOME": folder, "AWS_CONFIG_FILE": "", "AWS_SHARED_CREDENTIALS_FILE": ""}


def test_a_profile_gives_keys_and_a_region_unless_the_environment_does(bucket, tmp_path):
    env = home_with(tmp_path, config="[default]\nregion = eu-west-1\n[profile ci]\nregion = eu-north-1\n",
                    credentials="[default]\naws_access_key_id = mine\naws_secret_access_key = hush\n"
                                "[ci]\naws_access_key_id=ours\naws_secret_access_key=hush\naws_session_token=s\n")
    for more, expected in [({}, ("mine", "eu-west-1", None)), ({"AWS_PROFILE": "ci"}, ("ours", "eu-north-1", "s")),
                           (bucket.s3 | {"AWS_REGION": "us-west-2"}, ("key", "us-west-2", None))]:
        from_s3(bucket, env | more)
        assert signer(bucket) == expected


def test_a_credential_process_runs_once_and_again_when_its_keys_are_stale(bucket, tmp_path):
    keys = put(tmp_path / "the keys", json.dumps(KEYS | {"Version": 1, "SessionToken": "s"}))
    env = home_with(tmp_path, config=f"[default]\ncredential_process = echo >> ~/runs; cat '{keys}'\n")
    bucket.fault = lambda handler: len(bucket.requests) == 1 and handler.refuse(400, "ExpiredToken")
    from_s3(bucket, env)
    assert signer(bucket) == ("issued", "us-east-1", "s") and (tmp_path / "runs").read_text() == "\n\n"


@pytest.mark.parametrize("config, said", [
    ("", "neither ~/.aws/config nor"),
    ("[profile ci]\ncredential_process = echo hush; echo hush >&2; exit 3", "exited with status 3"),
    ("[profile ci]\ncredential_process = echo hush", "has no AccessKeyId"),
    ("[profile ci]\ncredential_process = exec yes hush", "printed too much"),
    ("[profile ci]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = default", "export-credentials --profile ci"),
    ("[profile ci]\nsso_session = ours", "single sign-on")])
def test_a_profile_that_fails_is_named_and_no_other_identity_is_used(bucket, tmp_path, config, said):
    done = from_s3(bucket, home_with(tmp_path, config=config) | {"AWS_PROFILE": "ci"}, status=1)
    assert said in done.stderr and "hush" not in done.stderr and bucket.requests == []


@pytest.mark.parametrize("variable", ["AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"])
def test_a_container_asks_its_agent(bucket, issuer, tmp_path, variable):
    issuer.objects = {"v1/credentials": json.dumps(KEYS | {"Token": "s"}).encode()}
    token = put(tmp_path / "token", "pod\n") if variable.endswith("FILE") else "pod"
    from_s3(bucket, {"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{issuer.url}/v1/credentials", variable: token})
    assert [request.headers["Authorization"] for request in issuer.requests] == ["pod"]
    assert signer(bucket) == ("issued", "us-east-1", "s")


def instance(issuer):
    def answer(handler):
        if (handler.command, handler.seen.key) == ("PUT", "latest/api/token"):
            return handler.answer(200 if handler.headers["X-aws-ec2-metadata-token-ttl-seconds"] else 400, "session")
        return handler.headers["X-aws-ec2-metadata-token"] != "session" and handler.answer(401)

    issuer.fault = answer
    issuer.objects = {ROLES: b"triage\n", f"{ROLES}triage": json.dumps(KEYS | {"Token": "s"}).encode()}
    return {"AWS_EC2_METADATA_SERVICE_ENDPOINT": f"{issuer.url}/", "AWS_EC2_METADATA_DISABLED": "false"}


def test_an_instance_asks_its_metadata_service_past_any_proxy(bucket, issuer):
    # The bucket serves as the proxy, and so sees whatever is sent through one.
    from_s3(bucket, instance(issuer) | {"http_proxy": bucket.url, "AWS_METADATA_SERVICE_TIMEOUT": 30})
    assert signer(bucket) == ("issued", "us-east-1", "s") and len(issuer.requests) == 3
    assert [request.key for request in bucket.requests if "latest" in request.key] == []


def test_a_denied_anonymous_request_says_what_was_tried(bucket, issuer):
    env = instance(issuer) | {"AWS_METADATA_SERVICE_TIMEOUT": 30}
    said = from_s3(bucket, env | {"AWS_EC2_METADATA_DISABLED": "true"}, status=1).stderr
    tried = ["anonymous", "AWS_ACCESS_KEY_ID", "profile 'default'", "AWS_CONTAINER_", "AWS_EC2_METADATA_DISABLED"]
    assert [each for each in tried if each not in said] == [] and issuer.requests == []
    issuer.objects = {}
    assert "check that the instance has a role" in from_s3(bucket, env, status=1).stderr
    bucket.fault = None
    from_s3(bucket, env)
    assert bucket.requests[-1].headers["Authorization"] is None


def test_an_azure_client_secret_is_traded_for_a_token(bucket, issuer):
    issuer.fault = lambda handler: handler.answer(200, '{"access_token": "jwt", "expires_in": 3599}')
    env = {"AZURE_AUTHORITY_HOST": issuer.url, "AZURE_TENANT_ID": "t", "AZURE_CLIENT_ID": "c",
           "AZURE_CLIENT_SECRET": "hu&sh"}
    from_azure(bucket, env)
    (request,) = issuer.requests
    assert (request.key, parse_qs(request.body)) == ("t/oauth2/v2.0/token", {
        "grant_type": ["client_credentials"], "client_id": ["c"], "client_secret": ["hu&sh"],
        "scope": ["https://storage.azure.com/.default"]})
    assert bucket.requests[-1].headers["Authorization"] == "Bearer jwt"
    issuer.fault = lambda handler: handler.answer(401, '{"error": "invalid_client", "error_description": "hu&sh"}')
    said = from_azure(bucket, env, status=1).stderr
    assert "invalid_client" in said and "AZURE_CLIENT_SECRET" in said and "hu&sh" not in said


@pytest.mark.parametrize("variable, path, header", [
    ("AZURE_POD_IDENTITY_AUTHORITY_HOST", "metadata/identity/oauth2/token", ("Metadata", "true")),
    ("IDENTITY_ENDPOINT", "", ("X-IDENTITY-HEADER", "proof"))])
def test_a_managed_identity_is_asked_for_unless_it_is_switched_off(bucket, issuer, variable, path, header):
    issuer.objects = {path: json.dumps({"access_token": "jwt", "expires_on": str(int(time.time()) + 3600)}).encode()}
    env = {variable: issuer.url, "IDENTITY_HEADER": "proof", "AZURE_CLIENT_ID": "c"}
    said = from_azure(bucket, env | {"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential"}, status=1).stderr
    assert "anonymous" in said and "AZURE_CLIENT_SECRET" in said and issuer.requests == []
    from_azure(bucket, env)
    (request,) = issuer.requests
    assert (request.query["resource"], request.query["client_id"]) == ("https://storage.azure.com/", "c")
    assert request.headers[header[0]] == header[1] and bucket.requests[-1].headers["Authorization"] == "Bearer jwt"


@pytest.mark.parametrize("headers", [{}, {"x_amz_bucket_region": "ap-east-1"}])
def test_a_bucket_in_a_region_that_is_opted_into_is_followed_there(bucket, headers):
    named = "unspecified" if headers else "ap-east-1"
    body = (f"<Error><Code>IllegalLocationConstraintException</Code><Message>The {named} location constraint is "
            "incompatible for the region specific endpoint this request was sent to.</Message></Error>")
    bucket.fault = lambda handler: "/ap-east-1/" not in handler.headers["Authorization"] and handler.answer(
        400, body, **headers)
    from_s3(bucket, bucket.s3)
    assert signer(bucket)[1] == "ap-east-1"


def test_a_policy_that_is_scoped_to_the_folder_lets_its_bare_name_be_ingested(bucket, db):
    bucket.fault = lambda handler: not handler.seen.query.get("prefix", handler.seen.key).startswith(
        "cores/") and handler.refuse(403, "AccessDenied")
    assert ingest(db, f"s3://{BUCKET}/cores", env=bucket.s3) == {"added": 1}
    done = lab.run("ingest", f"s3://{BUCKET}/other", "--db", db, env=bucket.s3, status=1)
    assert "cannot list it: access denied" in done.stderr
