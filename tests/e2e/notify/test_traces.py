"""Spans, against a collector on loopback that holds each request to OTLP's JSON encoding."""

import gzip
import json
import re

import lab
import pytest
import records
from mock_server import dead_port
from service import Service, eventually

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
TIME, NANOSECONDS = "2026-03-01T10:00:00.25Z", "1772359200250000000"


def value_of(value):
    ((kind, content),) = value.items()
    if kind == "arrayValue":
        return [value_of(each) for each in content["values"]]
    assert isinstance(content, str)
    return {"stringValue": str, "intValue": int}[kind](content)


def attributes_of(owner):
    assert all(set(pair) == {"key", "value"} for pair in owner["attributes"])
    found = {pair["key"]: value_of(pair["value"]) for pair in owner["attributes"]}
    assert len(found) == len(owner["attributes"])
    return found


def checked_span(span, resource):
    assert set(span) - {"parentSpanId"} == {"traceId", "spanId", "name", "kind", "startTimeUnixNano",
                                            "endTimeUnixNano", "attributes", "events", "status"}
    for key, digits in (("traceId", 32), ("spanId", 16), ("parentSpanId", 16)):
        assert key not in span or (re.fullmatch(f"[0-9a-f]{{{digits}}}", span[key]) and int(span[key], 16))
    (event,) = span["events"]
    times = [span["startTimeUnixNano"], event["timeUnixNano"], span["endTimeUnixNano"]]
    assert all(re.fullmatch(r"\d+", time) for time in times) and times == sorted(times, key=int)
    assert span["kind"] in range(1, 6) and span["status"]["code"] in range(3) and event["name"] == "exception"
    return span | {"attributes": attributes_of(span), "resource": attributes_of(resource),
                   "event": attributes_of(event)}


def checked_spans(headers, body):
    assert headers["Content-Type"] == "application/json" and len(body) < 4 << 20
    request = json.loads(gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body)
    assert set(request) == {"resourceSpans"}
    return [checked_span(span, each["resource"]) for each in request["resourceSpans"]
            for scope in each["scopeSpans"] for span in scope["spans"]]


@pytest.fixture
def collector(mock):
    """The mock, which gives each of `answers` once and then the `usual` one, and keeps the `spans` that it took."""
    def collect(handler):
        status, answer = mock.answers.pop(0) if mock.answers else mock.usual
        try:
            mock.spans += checked_spans(handler.headers, handler.raw_body) * (status == 200)
        except Exception as fault:
            faults.append(fault)
            status = 400
        return handler.answer(status, answer)

    faults, mock.spans, mock.answers, mock.usual, mock.fault = [], [], [], (200, "{}"), collect
    mock.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": mock.url}
    yield mock
    assert faults == []


def ids(collector):
    return [span["attributes"]["epicore.crash.id"] for span in collector.spans]


def export(db, env, *flags, status=0):
    return lab.run("export", "--otlp", "--db", db, "--json", *flags, env=env, status=status)


def test_a_new_crash_is_a_span_at_its_own_time_under_its_own_parent(crash_program, tmp_path, db, collector):
    core = lab.dump([crash_program, "failed_assert"], tmp_path / "cores" / "core",
                    env=lab.environment({"TRACEPARENT": f"00-{TRACE}-{PARENT}-01"}))
    env = collector.env | {"TRACEPARENT": f"00-{'1' * 32}-{'2' * 16}-01"}
    lab.run("ingest", core, "--db", db, "--time", TIME, "--host", "node-7", "--cpu", 3, "--label", "region=eu", env=env)
    (span,), (record,) = eventually(lambda: collector.spans), records.exported(db)
    assert (span["traceId"], span["parentSpanId"], span["name"]) == (TRACE, PARENT, "crash assertion")
    assert span["startTimeUnixNano"] == span["endTimeUnixNano"] == NANOSECONDS
    assert span["attributes"].items() >= {
        "epicore.crash.id": record["id"], "epicore.label": "assertion", "host.name": "node-7", "cpu.logical_number": 3,
        "epicore.labels.region": "eu", "epicore.cluster.id": records.column(db, "SELECT cluster_id FROM crashes")[0],
    }.items()
    assert re.search(r"^#\d+ run_query at \S*crash.c:\d+$", span["attributes"]["code.stacktrace"], re.MULTILINE)
    assert span["status"] == {"code": 2, "message": record["signature"]}
    assert span["event"]["exception.message"] == record["message"] and span["resource"]["service.name"] == "crash"
    lab.run("ingest", core, "--db", db, "--again", env=env)
    export(db, env)
    assert collector.spans == [span, span]
    assert {(request.method, request.key) for request in collector.requests} == {("POST", "v1/traces")}


def test_the_service_sends_what_is_uploaded_and_outlasts_an_outage(core_of, db, collector):
    records.load(db, [records.crash("before", time=TIME)])
    collector.answers = [(503, "")]
    with Service(db, env=collector.env) as service:
        service.api("PUT", f"/cores/core?time={TIME}", core_of("null_deref"))
        (span,) = eventually(lambda: collector.spans)
        assert span["name"] == "crash null-deref" and service.log.count("answered 503") == 1


def test_a_watch_sends_spans_while_it_runs(core_of, db, collector, background):
    background("ingest", core_of("null_deref"), "--watch", "--interval", 0.1, "--db", db, env=collector.env)
    assert eventually(lambda: ids(collector)) == [lab.analyze(core_of("null_deref"))["id"]]


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_a_dead_collector_neither_fails_nor_holds_up_an_ingest(core_of, db, listens):
    """The collector's own time limit is longer than the test's."""
    with dead_port(listens) as port:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://user:secret@127.0.0.1:{port}/?key=secret",
               "OTEL_EXPORTER_OTLP_TIMEOUT": 3600000}
        done = lab.run("ingest", core_of("null_deref"), core_of("null_deref", "nested"), "--db", db, env=env)
    assert "2 added" in done.stdout and "2 spans not delivered" in done.stderr and "secret" not in done.stderr


def test_export_sends_each_crash_with_a_time_once_in_batches_and_retries(db, collector):
    hostile = records.crash("odd", 'a"b\n<c>', time=TIME, host="ü\x1b", traceparent=f"00-{'0' * 32}-{PARENT}-01")
    crashes = [records.crash(number, time=TIME) for number in range(700)] + [hostile]
    records.load(db, [*crashes, records.crash("timeless")])
    collector.answers = [(429, ""), (502, "")]
    done = export(db, collector.env)
    assert json.loads(done.stdout) == {"sent": 701, "rejected": 0, "without_time": 1}
    assert ids(collector) == [crash["id"] for crash in crashes] and len(collector.requests) == 4
    assert len({span["traceId"] for span in collector.spans}) == 701
    assert "parentSpanId" not in collector.spans[-1] and collector.spans[-1]["attributes"]["host.name"] == "ü\x1b"
    export(db, collector.env, "--where", "host IS NOT NULL")
    assert ids(collector)[701:] == [hostile["id"]]


@pytest.mark.parametrize("answer, said", [((401, "Bearer secret"), "OTEL_EXPORTER_OTLP_HEADERS"), ((500, ""), "500"),
                                          ((200, '{"partialSuccess": {"rejectedSpans": "1"}}'), "rejected 1 span")])
def test_a_final_answer_is_reported_and_not_retried(db, collector, answer, said):
    records.load(db, [records.crash(1, time=TIME)])
    collector.usual = answer
    done = export(db, collector.env, status=1)
    assert said in done.stderr and "secret" not in done.stderr and len(collector.requests) == 1


def test_the_standard_variables_are_heeded(db, collector):
    records.load(db, [records.crash(1, time=TIME, host="node-7")])
    export(db, {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url + "/otlp/"})
    export(db, {**collector.env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url + "/own",
                "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic%20YQ==, x-team = core,",
                "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip", "OTEL_SERVICE_NAME": "crashes",
                "OTEL_RESOURCE_ATTRIBUTES": "service.name=other,host.name=analyzer,deployment.environment=a%2Cb"})
    first, second = collector.requests
    assert (first.key, second.key) == ("otlp/v1/traces", "own")
    assert [second.headers[name] for name in ("Authorization", "x-team", "Content-Encoding")] == [
        "Basic YQ==", "core", "gzip"]
    assert collector.spans[1]["resource"] == {"service.name": "crashes", "host.name": "node-7",
                                              "deployment.environment": "a,b", "process.executable.name": "server"}


@pytest.mark.parametrize("env, said", [
    ({"OTEL_SDK_DISABLED": "TRUE"}, None), ({"OTEL_TRACES_EXPORTER": "none"}, None),
    ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "gRPC"), ({"OTEL_EXPORTER_OTLP_HEADERS": "a=b%0D%0Ac: d"}, "HEADERS"),
    ({"OTEL_EXPORTER_OTLP_ENDPOINT": "127.0.0.1"}, "must be a URL")])
def test_switched_off_or_faulty_settings_send_nothing_and_cost_no_crash(core_of, db, collector, env, said):
    done = lab.run("ingest", core_of("null_deref"), "--db", db, env=collector.env | env)
    assert "1 added" in done.stdout and (said in done.stderr if said else "traces" not in done.stderr)
    assert (said or "switched off") in export(db, collector.env | env, status=1).stderr and collector.requests == []
