"""Reading over the network, and the faults that real servers will not produce to order."""

import contextlib
import itertools
import json
import threading
from urllib.parse import parse_qs

import pytest

import lab
from mock_server import BUCKET, MockServer, certificate, dead_port
from packing import analysis, column, compressed, ingest, put, variant

S3 = f"s3://{BUCKET}/"


def first(count, fault):
    """The fault, for the first so many requests."""
    numbers = itertools.count()
    return lambda handler: next(numbers) < count and fault(handler)


def test_a_core_with_500_threads_costs_its_notes_and_at_most_a_mebibyte(crash_program, mock, tmp_path, db):
    core = lab.dump([crash_program, "null_deref", "nested", "500", "8"], tmp_path / "core")
    data = mock.objects["core"] = core.read_bytes()
    notes = int.from_bytes(data[96:104], "little")
    expected = lab.analyze(core)
    core.unlink()
    assert ingest(db, f"{mock.url}/core") == {"added": 1}
    assert column(db, "SELECT signature, (SELECT count(*) FROM specimens) FROM crashes") == [expected["signature"], 1]
    assert mock.bytes_sent <= notes + (1 << 20) and len(mock.requests) <= 24
    assert all(request.headers["If-Match"] == mock.etag(data) for request in mock.reads_of("core")[1:])


def test_many_cores_are_in_flight_over_connections_that_are_used_again(small_core, mock, db):
    mock.objects = {f"core.{number}": variant(small_core.data, number) for number in range(40)}
    together = threading.Barrier(4, timeout=60)
    meet = first(4, lambda handler: together.wait() < 0)
    mock.fault = lambda handler: handler.seen.key and meet(handler)
    assert ingest(db, S3, "--jobs", 1, env=mock.s3) == {"added": 40}
    assert not together.broken
    assert len({request.connection for request in mock.requests}) < len(mock.requests) / 2
    assert {request.method for request in mock.requests} == {"GET"}
    assert all(request.headers["x-amz-content-sha256"] for request in mock.requests)


@pytest.mark.parametrize("quirk", [{"ranges": False}, {"etags": False}, {"longest_range": 100000}])
def test_a_server_with_quirks_gives_the_same_records(small_core, large_core, mock, quirk):
    vars(mock).update(quirk)
    mock.objects = {"0": small_core.data, "1": compressed("zstd", small_core.data), "2": large_core.data,
                    "3": compressed("zstd", large_core.data, "-1")}
    records = lab.rows("analyze", *(f"{mock.url}/{key}" for key in mock.objects))
    assert list(map(analysis, records)) == [analysis(small_core.record)] * 2 + [analysis(large_core.record)] * 2


def test_a_server_that_tells_no_length_still_works(small_core, mock):
    def in_chunks(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
                            % (len(small_core.data), small_core.data))
        return True
    mock.fault = in_chunks
    assert analysis(lab.analyze(f"{mock.url}/core")) == analysis(small_core.record)


def test_a_stream_resumes_where_it_broke(large_core, mock):
    data = mock.objects["core.zst"] = compressed("zstd", large_core.data, "-1")
    mock.fault = lambda handler: setattr(handler, "cut_after", len(data) // 4)
    assert analysis(lab.analyze(f"{mock.url}/core.zst", "--retries", 1)) == analysis(large_core.record)
    assert len(mock.reads_of("core.zst")) >= 4 and mock.bytes_sent < len(data) + 10000


def test_a_stream_that_breaks_for_good_is_a_failure_and_not_a_truncated_core(large_core, mock, db):
    mock.objects["core.zst"] = compressed("zstd", large_core.data, "-1")

    def break_off(handler):
        handler.cut_after = 1 << 20
        return len(mock.reads_of("core.zst")) > 2 and handler.reset()
    mock.fault = break_off
    assert ingest(db, S3, "--retries", 1, env=mock.s3, status=1) == {"failed": 1}
    mock.fault = None
    assert ingest(db, S3, env=mock.s3) == {"added": 1}
    assert not lab.sql(db, "SELECT * FROM failures") and not lab.sql(db, "SELECT * FROM tags WHERE tag = 'truncated'")


@pytest.mark.parametrize("etags", [True, False])
@pytest.mark.parametrize("pack", [bytes, lambda data: compressed("zstd", data, "-1")], ids=["ranged", "streamed"])
def test_an_object_replaced_in_mid_read_is_never_mixed_with_the_old(small_core, large_core, mock, etags, pack):
    mock.etags, mock.objects["core"], new = etags, pack(large_core.data), pack(small_core.data)
    mock.fault = lambda handler: len(mock.reads_of("core")) > 1 and mock.objects.update(core=new)
    assert analysis(lab.analyze(f"{mock.url}/core")) == analysis(small_core.record)


PASSING = {
    "throttled": (lambda handler: handler.refuse(503, "SlowDown", Retry_After=0), "HTTP 503 SlowDown"),
    "too many": (lambda handler: handler.answer(429), "HTTP 429"),
    "timed out": (lambda handler: handler.refuse(400, "RequestTimeout"), "HTTP 400 RequestTimeout"),
    "reset": (lambda handler: handler.reset(), "after 2 attempts"),
    "stalled": (lambda handler: handler.stall(), "stalled"),
}


@pytest.mark.parametrize("name", PASSING)
def test_a_transient_fault_is_retried_and_a_lasting_one_is_one_row(small_core, mock, db, name):
    fault, reason = PASSING[name]
    mock.objects = {"core": small_core.data}
    mock.fault = lambda handler: handler.seen.key and fault(handler)
    assert ingest(db, S3, "--retries", 1, "--timeout", 0.5, env=mock.s3, status=1) == {"failed": 1}
    (failure,) = lab.sql(db, "SELECT * FROM failures")
    assert (failure["source"], failure["transient"]) == (f"{S3}core", 1) and reason in failure["reason"]
    numbers = itertools.count()
    mock.fault = lambda handler: next(numbers) in (0, 2) and fault(handler)
    assert ingest(db, S3, "--timeout", 0.5, env=mock.s3) == {"added": 1}
    assert not lab.sql(db, "SELECT * FROM failures")


@pytest.mark.parametrize("status, code, reason", [
    (403, "InvalidObjectState", "archived"), (404, "NoSuchKey", "vanished"), (403, "AccessDenied", "AWS_ACCESS_KEY_ID"),
    (400, "ExpiredToken", "access denied")])
def test_a_fault_that_no_retry_can_mend_is_not_retried(small_core, mock, db, status, code, reason):
    mock.objects = {"bad": small_core.data, "good": small_core.data}
    mock.fault = lambda handler: handler.seen.key == "bad" and handler.refuse(status, code)
    assert ingest(db, S3, env=mock.s3, status=1) == {"added": 1, "failed": 1}
    assert len(mock.reads_of("bad")) == 1 and reason in column(db, "SELECT reason FROM failures")[0]


def test_a_listing_that_fails_midway_keeps_what_it_had_and_says_so(small_core, mock, db):
    mock.objects = {f"core.{number}": variant(small_core.data, number) for number in range(5)}
    mock.fault = lambda handler: (handler.seen.query.get("continuation-token", "")[:1] == "2"
                                  and handler.answer(200, "<L"))
    assert ingest(db, S3, env=mock.s3, status=1) == {"added": 2, "failed": 1}
    assert "cannot list it" in column(db, "SELECT reason FROM failures")[0]
    mock.fault = first(1, lambda handler: handler.answer(200, "<L"))
    assert ingest(db, S3, env=mock.s3) == {"added": 3, "seen": 2}
    assert not lab.sql(db, "SELECT * FROM failures")


def test_a_listing_that_goes_in_circles_ends(mock, db):
    page = "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>a</NextContinuationToken>"
    mock.fault = lambda handler: handler.answer(200, f"{page}</ListBucketResult>")
    assert "repeats a page" in lab.run("ingest", S3, "--db", db, env=mock.s3, status=1).stderr


def test_a_bucket_in_another_region_is_followed(small_core, mock, db):
    mock.objects = {"core": small_core.data}
    mock.fault = lambda handler: ("/eu-north-1/" not in handler.headers["Authorization"]
                                  and handler.refuse(301, "PermanentRedirect", x_amz_bucket_region="eu-north-1"))
    assert ingest(db, S3, env=mock.s3) == {"added": 1}


def test_a_url_has_a_sidecar_and_is_not_read_twice(small_core, mock, db):
    mock.objects = {"a b/core": small_core.data, "a b/core.json": b'{"host": "node-7"}'}
    mock.fault = lambda handler: handler.seen.key == "old" and handler.answer(302, Location="/a%20b/core")
    assert ingest(db, f"{mock.url}/a%20b/core", "--path-pattern", "{job}/*") == {"added": 1}
    assert column(db, "SELECT host, value FROM crashes, labels") == ["node-7", "a b"]
    mock.requests.clear()
    assert ingest(db, f"{mock.url}/a%20b/core", "--path-pattern", "{job}/*") == {"seen": 1}
    assert len(mock.reads_of("a b/core")) == 1
    assert lab.analyze(f"{mock.url}/old")["id"] == small_core.record["id"]


def test_credentials_reach_neither_the_messages_nor_the_database(small_core, mock, db):
    mock.objects = {"core": small_core.data}
    mock.fault = lambda handler: handler.seen.key in ("", "denied") and handler.refuse(403, "AccessDenied")
    site = mock.url.replace("//", "//user:hush@")
    done = lab.run("ingest", f"{site}/core?sig=hush", f"{site}/denied?sig=hush", f"{site}/a b?sig=hush", S3,
                   f"az://{BUCKET}/?sig=hush", f"ftp{site[4:]}/core", "--db", db, status=1,
                   env=mock.s3 | {"AWS_SESSION_TOKEN": "hush", "AZURE_STORAGE_SERVICE_ENDPOINT": mock.url})
    assert column(db, "SELECT source FROM crashes UNION ALL SELECT count(*) FROM failures") == [f"{mock.url}/core", 5]
    assert "hush" not in done.stdout + done.stderr and b"hush" not in db.read_bytes()


def test_a_server_that_is_down_is_named(db):
    with dead_port() as port:
        url = f"http://127.0.0.1:{port}/core"
        assert f"{url}: Failed to connect" in lab.run("analyze", url, "--retries", 0, status=1).stderr


def test_https_needs_a_certificate_that_is_trusted(small_core, tmp_path):
    trusted, key = certificate(tmp_path)
    with MockServer((trusted, key)) as server:
        server.objects["core"] = small_core.data
        assert "certificate" in lab.run("analyze", f"{server.url}/core", status=1).stderr
        (record,) = lab.rows("analyze", f"{server.url}/core", env={"CURL_CA_BUNDLE": trusted})
        assert record["id"] == small_core.record["id"]


def test_aws_ca_bundle_is_trusted_for_s3_and_for_nothing_else(small_core, tmp_path):
    of_bucket, of_site = certificate(tmp_path / "bucket"), certificate(tmp_path / "site")
    with MockServer(of_bucket) as bucket, MockServer(of_site) as site:
        bucket.objects["core"] = site.objects["core"] = small_core.data
        env = bucket.s3 | {"AWS_CA_BUNDLE": of_bucket[0], "CURL_CA_BUNDLE": of_site[0]}
        assert len(lab.rows("analyze", f"{S3}core", f"{site.url}/core", env=env)) == 2
        assert "certificate" in lab.run("analyze", f"{bucket.url}/core", env=env, status=1).stderr


def test_workload_identity_is_renewed_from_its_file_when_the_token_expires(small_core, mock, tmp_path):
    mock.objects["core"], identity = small_core.data, put(tmp_path / "token", "first+jwt\n")
    rotated = put(tmp_path / "rotated", "second")

    def entra(handler):
        if handler.seen.key == "tenant/oauth2/v2.0/token":
            form = parse_qs(handler.seen.body)
            assert (form["client_id"], form["scope"]) == (["client"], ["https://storage.azure.com/.default"])
            return handler.answer(200, json.dumps({"access_token": form["client_assertion"][0], "expires_in": 3600}))
        if len(mock.reads_of("core")) > 1 and handler.seen.key == "core" and "second" not in str(handler.headers):
            with contextlib.suppress(FileNotFoundError):
                rotated.rename(identity)
            return handler.refuse(401, "InvalidAuthenticationInfo")
    mock.fault = entra
    env = {"AZURE_STORAGE_SERVICE_ENDPOINT": mock.url, "AZURE_AUTHORITY_HOST": f"{mock.url}/",
           "AZURE_CLIENT_ID": "client", "AZURE_TENANT_ID": "tenant", "AZURE_FEDERATED_TOKEN_FILE": identity,
           "AZURE_TOKEN_CREDENTIALS": "WorkloadIdentityCredential"}
    assert lab.rows("analyze", f"az://{BUCKET}/core", env=env)[0]["id"] == small_core.record["id"]
    assert mock.reads_of("core")[0].headers["Authorization"] == "Bearer first+jwt"
    assert len(mock.reads_of("tenant/oauth2/v2.0/token")) == 2

    mock.fault = lambda handler: handler.answer(400, '{"error": "invalid_client"}')
    done = lab.run("analyze", f"az://{BUCKET}/core", "--retries", 0, env=env, status=1)
    assert "refused the identity token (HTTP 400 invalid_client)" in done.stderr
