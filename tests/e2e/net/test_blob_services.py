"""Against the real Azurite and MinIO."""

import itertools
from urllib.parse import parse_qs

import pytest

import lab
from blob_servers import Azurite, Minio
from packing import WHEN, analysis, column, compressed, ingest, put, tar, variant

NUMBERS = itertools.count()


def start(server, tmp_path_factory):
    with server.run(tmp_path_factory.mktemp("server")):
        yield server


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    yield from start(Azurite(), tmp_path_factory)


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    yield from start(Minio(), tmp_path_factory)


@pytest.fixture(params=["azurite", "minio"])
def server(request):
    return request.getfixturevalue(request.param)


def fill(server, objects):
    """Makes a container with these objects, and gives its name."""
    name = f"cores{next(NUMBERS)}"
    server.create(name)
    for key, data in objects.items():
        server.put(f"{name}/{key}", data)
    return name


def test_a_prefix_is_ingested_with_its_sidecars_and_metadata(server, small_core, large_core, db):
    odd = "h 1+x/é&=?#%41~*(core)"
    name = fill(server, {odd: variant(small_core.data, 1), f"{odd}.json": b'{"host": "by-sidecar"}', "h 1+x/empty": b"",
                         "h 1+x/large.zst": compressed("zstd", large_core.data, "-1"), "h 1+x2/core": small_core.data})
    server.put(f"{name}/h 1+x/tagged", variant(small_core.data, 2), hostname="by-metadata", time=WHEN, boot_id="b1")
    url = f"{server.scheme}://{name}/h 1+x"
    assert ingest(db, url, env=server.env) == {"added": 3, "passed_over": 1}
    assert column(db, "SELECT source, host FROM crashes ORDER BY source") == [
        f"{url}/large.zst", None, f"{url}/tagged", "by-metadata", f"{server.scheme}://{name}/{odd}", "by-sidecar"]
    assert column(db, "SELECT time, key, value FROM crashes JOIN labels ON crash_id = id") == [WHEN, "boot_id", "b1"]

    assert ingest(db, url, env=server.env) == {"seen": 4}
    server.put(f"{name}/h 1+x/large.zst.json", b'{"host": "late"}')
    assert ingest(db, url, env=server.env) == {"improved": 1, "seen": 3}


def test_one_object_is_read_by_ranges_with_its_sidecar(server, large_core, db):
    name = fill(server, {"core": large_core.data, "core.json": b'{"host": "node-7"}', "core2": b"\x7fELF"})
    url = f"{server.scheme}://{name}/core"
    (record,) = lab.rows("analyze", url, env=server.env)
    assert analysis(record) == analysis(large_core.record) and record["host"] == "node-7"
    (summary,) = lab.rows("ingest", url, "--db", db, env=server.env)
    assert summary["added"] == 1 and summary["bytes_fetched"] < 1 << 20
    assert column(db, "SELECT host FROM crashes") == ["node-7"]
    assert ingest(db, url, env=server.env) == {"seen": 1}


def test_an_empty_container_is_no_fault_and_a_missing_or_forbidden_one_is(server, db):
    url = f"{server.scheme}://{fill(server, {})}"
    assert ingest(db, url, env=server.env) == {}
    assert "not found (HTTP 404" in lab.run("ingest", f"{url}x", "--db", db, env=server.env, status=1).stderr
    assert "access denied" in lab.run("ingest", url, "--db", db, env=server.anonymous, status=1).stderr


def test_symbols_come_from_a_bucket(server, orphan_core, tmp_path):
    name = fill(server, {f"{orphan_core.record['build_id']}.debug": orphan_core.binary})
    (record,) = lab.rows("analyze", orphan_core.path, "--symbols", f"{server.scheme}://{name}/{{build_id}}.debug",
                         "--symbol-cache", tmp_path, env=server.env)
    assert analysis(record) == analysis(orphan_core.record)


def test_azure_takes_each_kind_of_credential(azurite, small_core, db):
    name = fill(azurite, {"core": small_core.data})
    sas, endpoint = azurite.sas(name), f"BlobEndpoint={azurite.endpoint}/"
    for query, env in [
            ("", azurite.anonymous | {"AZURE_STORAGE_SAS_TOKEN": f"?{sas}"}), (f"?{sas}", azurite.anonymous),
            ("", {"AZURE_STORAGE_CONNECTION_STRING": f"{endpoint};SharedAccessSignature={sas}"}),
            ("", {"AZURE_STORAGE_CONNECTION_STRING": f"AccountName=lab;AccountKey={azurite.KEY};{endpoint};\n"})]:
        assert ingest(db, f"az://{name}{query}", "--again", env=env) in ({"added": 1}, {"unchanged": 1})
    assert column(db, "SELECT source FROM crashes") == [f"az://{name}/core"]


def test_an_expired_sas_is_named_and_one_that_cannot_list_still_reads_one_blob(azurite, small_core, db):
    name = fill(azurite, {"core": small_core.data})
    expired = azurite.anonymous | {"AZURE_STORAGE_SAS_TOKEN": azurite.sas(name, hours=-1)}
    done = lab.run("ingest", f"az://{name}", "--db", db, env=expired, status=1)
    assert "access denied" in done.stderr and "AZURE_STORAGE_SAS_TOKEN" in done.stderr and "sig=" not in done.stderr
    read_only = azurite.anonymous | {"AZURE_STORAGE_SAS_TOKEN": azurite.sas(name, "r")}
    assert lab.rows("analyze", f"az://{name}/core", env=read_only)[0]["id"] == small_core.record["id"]
    assert ingest(db, f"az://{name}/core", env=read_only) == {"added": 1}


def test_an_archived_blob_is_one_failure(azurite, small_core, db):
    name = fill(azurite, {"cold": variant(small_core.data, 1), "hot": small_core.data})
    azurite.archive(f"{name}/cold")
    assert ingest(db, f"az://{name}", env=azurite.env, status=1) == {"added": 1, "failed": 1}
    assert column(db, "SELECT reason FROM failures") == [
        "archived, and unreadable until it is restored (HTTP 409 BlobArchived)"]


def test_azure_markers_are_signed_and_followed(azurite, mock, db):
    """Azurite's pages hold 5,000 blobs, so the first page is a mock's, which passes the next request on."""
    name = fill(azurite, {"a & b+c": b"text", "d": b"text"})

    def first_page(handler):
        if "comp" in handler.seen.query and "marker" not in handler.seen.query:
            return handler.answer(200, "<EnumerationResults><Blobs/><NextMarker>a &amp; b+c</NextMarker>"
                                  "</EnumerationResults>")
        return handler.answer(*azurite.relay(handler.path, handler.headers))
    mock.fault = first_page
    assert ingest(db, f"az://{name}", env=azurite.env | {"AZURE_STORAGE_SERVICE_ENDPOINT": f"{mock.url}/lab"}) == {
        "passed_over": 1}


@pytest.mark.plain_only
def test_s3_listings_are_followed_past_their_first_page(minio, small_core, db):
    name = fill(minio, {"z": small_core.data})
    minio.put(f"{name}/logs.tar", tar({f"log +{n}": b"" for n in range(1001)}), **{"snowball-auto-extract": "true"})
    assert ingest(db, f"s3://{name}", env=minio.env) == {"added": 1, "passed_over": 1001}


def test_s3_takes_a_session_token_and_refuses_a_wrong_secret(minio, small_core, db):
    url, grant = f"s3://{fill(minio, {'core': small_core.data})}", minio.temporary_credentials()
    env = minio.anonymous | {"AWS_ACCESS_KEY_ID": grant["AccessKeyId"], "AWS_SESSION_TOKEN": grant["SessionToken"]}
    assert ingest(db, url, env=env | {"AWS_SECRET_ACCESS_KEY": grant["SecretAccessKey"]}) == {"added": 1}
    done = lab.run("ingest", url, "--db", db, env=env | {"AWS_SECRET_ACCESS_KEY": "wrong"}, status=1)
    assert "SignatureDoesNotMatch" in done.stderr


def test_web_identity_is_exchanged_again_when_its_credentials_are_refused(minio, mock, small_core, tmp_path, db):
    grant = minio.temporary_credentials()
    grants = iter([grant | {"AccessKeyId": "REVOKED"}, grant])

    def sts(handler):
        form = parse_qs(handler.seen.body)
        assert (form["RoleArn"], form["WebIdentityToken"]) == (["arn:aws:iam::1:role/triage"], ["a.b+c"])
        credentials = "".join(f"<{key}>{value}</{key}>" for key, value in next(grants).items())
        return handler.answer(200, "<AssumeRoleWithWebIdentityResponse "
                              'xmlns="https://sts.amazonaws.com/doc/2011-06-15/">'
                              f"<AssumeRoleWithWebIdentityResult><Credentials>{credentials}</Credentials>"
                              "</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>")
    mock.fault = sts
    env = minio.anonymous | {"AWS_ENDPOINT_URL_STS": mock.url, "AWS_ROLE_ARN": "arn:aws:iam::1:role/triage",
                             "AWS_WEB_IDENTITY_TOKEN_FILE": put(tmp_path / "token", "a.b+c")}
    assert ingest(db, f"s3://{fill(minio, {'core': small_core.data})}", env=env) == {"added": 1}
    assert len(mock.requests) == 2
