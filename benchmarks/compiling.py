#!/usr/bin/env python3
"""Measures the CPU time that spratc takes over generated programs of one shape and growing size.

benchmarks/compiling.py kernels:50,100,250,500 calls:1000,4000 -- --no-cuda
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

BODIES = (
    "kernel map k{i}(in stream<float> a, inout stream<float> b) {{ b += {i} * a; }}",
    "kernel map k{i}(gather stream<float> a, out stream<float> b) {{ b = a[-1][0] + a[0][1] - {i} * a; }}",
    "kernel map k{i}(in stream<float> a, out stream<float> b) {{ b = a > {i} ? sqrtf(a) : expf(a); }}",
    "kernel map k{i}(in stream<float> a, inout stream<float> b) {{ while (b > a + {i}) b /= 2; }}",
    "kernel reduce k{i}(in stream<float> a, in stream<float> b, reduce(+) float r) {{ r = a * b + {i}; }}",
)


def lines(pattern: str, count: int, between: str = "\n") -> str:
    """The pattern once for each `@` from 0 up."""
    return between.join(pattern.replace("@", str(i)) for i in range(count))


def program(kernel_count: int, call_count: int) -> str:
    """Kernels of five kinds, which main calls in turn."""
    kernels = [BODIES[i % 5].format(i=i) for i in range(kernel_count)]
    calls = [f"k{i % kernel_count}({'a, b' if i % 2 else 'b, a'}{', &r' * (i % 5 == 4)});" for i in range(call_count)]
    main = "int main(void) { stream<float> a(8, 8), b(8, 8); float r;"
    return "\n".join(["#include <math.h>", *kernels, main, *calls, "}"])


def kernel(body: str, before: str = "") -> str:
    return f"#include <math.h>\n{before}\nkernel map k(gather stream<float> g, inout stream<float> s) {{\n{body}\n}}\n"


def host(body: str, before: str = "") -> str:
    return f"{before}\nfloat f(float s, float *g) {{\n{body}\nreturn s;\n}}\n"


def doubling(first: str, later: str, count: int) -> str:
    """Definitions from 0 to `count`, each of which uses the one before, `<`, twice."""
    return "\n".join([first, *(later.replace("@", str(i + 1)).replace("<", str(i)) for i in range(count))])


STATEMENTS: dict[str, Callable[[int], str]] = {
    "sum": lambda n: f"s = {lines('s * @', n, ' + ')};",
    "statements": lambda n: lines("s = s * s + @;", n),
    "parentheses": lambda n: f"s = {'(s + ' * n}1{')' * n};",
    "negations": lambda n: f"s = {'- ' * n}s;",
    "choices": lambda n: f"s = {lines('s < @ ? s * @ :', n)} 0;",
    "conditions": lambda n: f"s = {lines('s != @', n, ' && ')};",
    "else-ifs": lambda n: lines("if (s < @) s *= @;", n, " else "),
    "ifs": lambda n: lines("if (s < @) s *= @;", n),
    "cases": lambda n: f"switch ((int)s) {{ {lines('case @: s *= @; break;', n)} }}",
    "loops": lambda n: lines("for (int i = 0; i < s; i++) s -= g[i];", n),
    "nested-loops": lambda n: lines("for (int i@ = 0; i@ < 3; i@++)", n) + "s += g[i0];",
    "reads": lambda n: lines("s += g[@];", n),
    "array": lambda n: f"float a[{n}] = {{1}}; a[(int)s] = s; s = a[(int)g[0]];",
}

SHAPES: dict[str, Callable[[int], str]] = {
    "kernels": lambda n: program(n, n),
    "calls": lambda n: program(10, n),
    "maths": lambda n: kernel(lines("s = powf(s, sinf(s + @));", n)),
    "inlining": lambda n: kernel(
        f"s = f{n}(s);",
        doubling("float f0(float x) { return x * x + 1; }", "float f@(float x) { return f<(f<(x)); }", n),
    ),
    "macros": lambda n: host(f"M{n}", doubling("#define M0 s++;", "#define M@ M< M<", n)),
    "macro-arguments": lambda n: host(f"s = {'TWICE(' * n}s{')' * n};", "#define TWICE(x) x + x"),
    "members": lambda n: (
        f"typedef struct {{ {lines('float m@;', n)} }} T;\n"
        "kernel map k(in stream<T> a, out stream<T> b) { b = a; b.m0++; }"
    ),
    "nested-structs": lambda n: kernel(
        f"T{n} a = {{0}}, b = a; if (s) a = b;",
        doubling("typedef struct { char x; } T0;", "typedef struct { T< a, b; } T@;", n),
    ),
    "parameters": lambda n: (
        f"kernel map k({lines('in stream<float> a@,', n)} out stream<float> s) {{ s = {lines('a@', n, ' + ')}; }}"
    ),
    "streams": lambda n: host(lines("stream<float> a@(4);", n)),
    **{name: lambda n, text=text: kernel(text(n)) for name, text in STATEMENTS.items()},
    **{f"host-{name}": lambda n, text=text: host(text(n)) for name, text in STATEMENTS.items()},
}


def measure(command: list[str], most_seconds: int) -> str:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (most_seconds, most_seconds))

    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        with subprocess.Popen(command, stderr=messages, preexec_fn=limit) as compiler:
            _, status, usage = os.wait4(compiler.pid, 0)
        messages.seek(0)
        errors = [line.strip()[:160] for line in messages if "error: " in line]
    verdict = "".join(errors[:1]) if status else ""
    return f"{usage.ru_utime + usage.ru_stime:7.1f} s {usage.ru_maxrss // 1024:6} MiB  {verdict}"


def main() -> None:
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", nargs="+", metavar="SHAPE:SIZE,...", help=", ".join(SHAPES))
    parser.add_argument("--spratc", default=str(Path(__file__).resolve().parents[1] / "build/bin/spratc"))
    parser.add_argument("--most-seconds", type=int, default=600, help="of CPU time, for each process")
    options = parser.parse_args(words[:cut])
    for series in options.series:
        shape, _, sizes = series.partition(":")
        if shape not in SHAPES or not all(size.isdigit() for size in sizes.split(",")):
            parser.error(f"'{series}' is not a known shape, a colon and sizes")
        for size in map(int, sizes.split(",")):
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, "a.sprat")
                source.write_text(SHAPES[shape](size))
                command = [options.spratc, "-c", "-w", str(source), "-o", f"{folder}/a.o", *words[cut + 1 :]]
                print(f"{shape:20}{size:8}{measure(command, options.most_seconds)}", flush=True)


if __name__ == "__main__":
    main()
