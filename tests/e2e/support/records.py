"""Made-up records, for tests of what comes after the analyzer."""

import hashlib
from datetime import datetime, timedelta, timezone

import lab


def frame(function, module="server", offset="0x1000", trust="cfi", **fields):
    return {"function": function, "module": module, "offset": offset, "trust": trust, **fields}


def crash(name, *stack, **fields):
    """A null dereference whose id comes from `name`. A frame is a function's name, or a dict."""
    frames = [each if isinstance(each, dict) else frame(each) for each in stack or ("parse", "serve", "main")]
    return {"id": id_of(name), "program": "server", "signal": "SIGSEGV", "si_code": "SEGV_MAPERR",
            "fault_address": "0x8", "features": {"near_null": True, "access": "read"}, "frames": frames, **fields}


def ago(**span):
    return (datetime.now(timezone.utc) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def id_of(name):
    return hashlib.md5(str(name).encode()).hexdigest()


def load(db, records, *options, **run_options):
    """Imports them, and gives the summary."""
    (summary,) = lab.rows("import", "crashes", lab.write_lines(db.with_suffix(".jsonl"), records), "--db", db,
                          *options, **run_options)
    return summary


def exported(db):
    return lab.rows("export", "--db", db)


def column(db, query):
    return [next(iter(row.values())) for row in lab.sql(db, query)]


def rules(folder, files):
    """A --rules folder, from {path: text or bytes}."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder
