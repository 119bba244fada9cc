"""Code that a JIT compiler made, the fatal errors of the JVM and of V8, and C++'s failed allocations."""

import lab

JAVA = ["JavaCalls::call_helper", "jni_invoke_static", "jni_CallStaticVoidMethod"]


def test_generated_code_is_shown_as_such_and_a_failed_allocation_is_tagged(tmp_path):
    binary = lab.build("runtimes/generated.cc", tmp_path / "engine", "g++ -O1 -g -fno-omit-frame-pointer")
    cores = [lab.dump([binary, name], tmp_path / name) for name in ("fault", "allocate")]
    fault, allocation = lab.analyze_all(cores)
    assert [frame["kind"] for frame in fault["frames"][:2]] == ["generated", None]
    assert fault["symbol"] == "generated code in engine"
    assert "(generated code)" in lab.run("analyze", cores[0]).stdout
    assert (allocation["symbol"], allocation["tags"]) == ("reserve", ["out-of-memory"])


def test_the_machinery_of_the_jvm_and_of_v8_is_passed_over(tmp_path, db):
    """The stacks are those of real crashes of OpenJDK 17 and Node.js 20, shortened."""
    def crash(name, program, module, signal, functions):
        frames = [{"function": function, "module": module, "offset": "0x10"} if function else
                  {"kind": "generated", "offset": "0x7f0010"} for function in functions]
        return {"id": name, "program": program, "signal": signal, "frames": frames,
                "features": {"aborted": signal == "SIGABRT", "near_null": True}}

    lab.run("import", "crashes", "--db", db, lab.write_lines(tmp_path / "crashes.jsonl", [
        crash("a", "java", "libjvm.so", "SIGSEGV", [None, None, *JAVA]),
        crash("b", "java", "libjvm.so", "SIGSEGV", ["Unsafe_PutLong", None, *JAVA]),
        crash("c", "java", "libjvm.so", "SIGABRT", [
            "os::abort", "VMError::report_and_die", "report_fatal", "report_java_out_of_memory",
            "MemAllocator::allocate", None, *JAVA]),
        crash("d", "node", "node", "SIGABRT", [
            "node::OOMErrorHandler", "v8::Utils::ReportOOMFailure", "v8::internal::Heap::FatalProcessOutOfMemory",
            "v8::internal::Heap::CollectGarbage", "Builtins_CEntry_Return1", None])]))
    assert [(record["signature"], record["tags"]) for record in sorted(lab.rows("export", "--db", db),
                                                                       key=lambda record: record["id"])] == [
        ("null-deref: generated code in java", []), ("null-deref: Unsafe_PutLong | generated code in java", []),
        ("abort: MemAllocator::allocate | generated code in java", ["out-of-memory"]),
        ("abort: v8::internal::Heap::CollectGarbage | generated code in node", ["out-of-memory"])]
