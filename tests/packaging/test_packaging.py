"""The CMake functions, the manual, missing toolkits and scripts/tidy. scripts/test-packages has the rest."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", SOURCE / "build"))
CMAKE = os.environ.get("CMAKE", "cmake")
CLANG = Path(os.environ.get("CLANG", "/usr/lib/llvm-19/bin/clang"))

# FACTOR comes from a header, and OFFSET from the command line.
SCALED = """#include "factor.h"
kernel map scale(inout stream<int> s) { s = s * FACTOR + OFFSET; }
int scaled(int value) {
    stream<int> s(3);
    streamFill(s, value);
    scale(s);
    return streamGet(s, 2);
}
"""
CALLER = '#include <stdio.h>\nint scaled(int);\nint main(void) { printf("%d", scaled(7)); }\n'
LIBRARY_USER = """#include "both.h"
#include <stdio.h>
#include <string.h>
int main(void) {
    int values[] = {1, 2, 3};
    long three = 3, four = 4;
    SpratStream s, longer;
    spratWrap(&s, SPRAT_INTEGER(int), values, 1, &three);
    spratAlloc(&longer, SPRAT_INTEGER(int), 1, &four);
    const char *mismatch = twice(s, longer) == SPRAT_INVALID_CALL ? "refused" : "allowed";
    twice(s, s);
    spratFree(s);
    printf("%d %d %d, %d, %s", values[0], values[1], values[2], outer(7), mismatch);
    if (outer(-1) == 0) printf(", %.16s", strstr(spratMessage(), "streamGet"));
}
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sprat é "))
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def execute(self, *command, status=0, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPRAT_")}
        done = subprocess.run(
            command, cwd=self.folder, env=inherited | settings, capture_output=True, text=True, timeout=600, check=False
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def refusal(self, *command, **settings):
        return " ".join(self.execute(*command, status=1, **settings).split())


class CMakeFunctions(Case):
    def setUp(self):
        super().setUp()
        self.write("scaled.sprat", SCALED)
        self.write("caller.c", CALLER)
        self.write("my headers/factor.h", "#define FACTOR 3\n")

    def configure(self, languages, text, generator="Ninja", status=0):
        start = f"cmake_minimum_required(VERSION 3.16)\nproject(User {languages})\nfind_package(Sprat REQUIRED)\n"
        self.write("CMakeLists.txt", start + "set(SPRAT_OPTIONS --no-cuda)\n" + text)
        return self.execute(CMAKE, "-B", "out", "-G", generator, f"-DCMAKE_PREFIX_PATH={BUILD}", status=status)

    def build(self, *options):
        return self.execute(CMAKE, "--build", "out", *options)

    def follows_headers(self, generator):
        self.configure(
            "C",
            """add_library(settings INTERFACE)
            target_include_directories(settings INTERFACE "my headers")
            sprat_add_library(scaled STATIC scaled.sprat)
            target_compile_definitions(scaled PRIVATE "OFFSET=(int)sizeof \\"a b\\"")
            target_link_libraries(scaled settings)
            add_executable(caller caller.c)
            target_link_libraries(caller scaled)""",
            generator,
        )
        self.assertIn("with spratc", self.build())
        self.assertEqual(self.execute("out/caller"), str(7 * 3 + 4))
        self.assertNotIn("with spratc", self.build())
        self.write("my headers/factor.h", "#define FACTOR 5\n")
        self.build()
        self.assertEqual(self.execute("out/caller"), str(7 * 5 + 4))

    def test_ninja_follows_headers_and_the_targets_settings(self):
        self.follows_headers("Ninja")

    def test_make_follows_headers_and_the_targets_settings(self):
        self.follows_headers("Unix Makefiles")

    def test_an_object_library_reaches_a_cpp_program_in_each_configuration(self):
        self.write("caller.cpp", CALLER.replace("int scaled", 'extern "C" int scaled'))
        self.write("part/scaled.sprat", "#ifdef NDEBUG\n#define OFFSET 1\n#else\n#define OFFSET 2\n#endif\n" + SCALED)
        self.write("part/CMakeLists.txt", "sprat_add_library(scaled OBJECT scaled.sprat OPTIONS -Wall -Werror)")
        self.configure(
            "CXX",
            """include_directories("my headers")
            add_subdirectory(part)
            add_executable(caller caller.cpp)
            target_link_libraries(caller PRIVATE scaled)""",
            "Ninja Multi-Config",
        )
        for configuration, offset in (("Release", 1), ("Debug", 2)):
            self.build("--config", configuration)
            self.assertEqual(self.execute(f"out/{configuration}/caller"), str(7 * 3 + offset))

    def test_sources_join_a_target_of_another_folder_whose_main_is_in_an_archive(self):
        self.write("part/CMakeLists.txt", "sprat_target_sources(caller PRIVATE ../scaled.sprat)")
        self.configure(
            "C",
            """add_compile_definitions(OFFSET=6)
            add_library(start STATIC caller.c)
            add_executable(caller)
            target_include_directories(caller PRIVATE "my headers")
            target_link_libraries(caller PRIVATE start)
            add_subdirectory(part)""",
            "Unix Makefiles",
        )
        self.build()
        self.assertEqual(self.execute("out/caller"), str(7 * 3 + 6))

    def library_with_header(self, kind, generator, ending):
        self.write("twice.sprat", "kernel map twice(in stream<int> a, out stream<int> b) { b = 2 * a; }\n")
        outer = "int outer(int value) { stream<int> s(8); return streamGet(s, value) + scaled(value) + 100; }\n"
        self.write("outer.sprat", "int scaled(int);\n" + outer)
        self.write(f"user.{ending}", LIBRARY_USER)
        self.configure(
            {"c": "C", "cpp": "CXX"}[ending],
            f"""include_directories("my headers")
            sprat_add_library(scaled STATIC scaled.sprat OPTIONS -DOFFSET=1)
            set_target_properties(scaled PROPERTIES POSITION_INDEPENDENT_CODE ON)
            sprat_add_library(both {kind} twice.sprat outer.sprat HEADER api/both.h)
            set_target_properties(both PROPERTIES VERSION 1.2)
            target_link_libraries(both PRIVATE scaled)
            add_executable(user user.{ending})
            target_link_libraries(user PRIVATE both)""",
            generator,
        )
        self.build("--parallel", "2")
        self.assertNotIn("ing ", self.build().replace("Entering ", "").replace("Leaving ", ""))
        self.assertEqual(self.execute("out/user"), "2 4 6, 122, refused, streamGet: index")

    def test_a_shared_library_and_its_header_serve_c(self):
        self.library_with_header("SHARED", "Unix Makefiles", "c")
        self.assertTrue((self.folder / "out/libboth.so.1.2").is_file())

    def test_a_static_library_and_its_header_serve_cpp(self):
        self.library_with_header("", "Ninja", "cpp")
        self.assertTrue((self.folder / "out/libboth.a").is_file())

    def test_a_shared_library_links_under_the_projects_sanitizer(self):
        self.write("part.c", "int first(int *p) { return *p; }\n")
        self.configure(
            "C",
            """add_compile_options(-fsanitize=address)
            sprat_add_library(by_program SHARED part.c)
            sprat_add_library(strict SHARED part.c)
            target_link_options(strict PRIVATE -fsanitize=address -Wl,--no-undefined)""",
        )
        self.build()
        for library in ("by_program", "strict"):
            self.assertIn("U __asan_init", self.execute("nm", "--dynamic", f"out/lib{library}.so"))

    def test_a_source_that_cmake_would_ignore_is_named(self):
        self.write("part/CMakeLists.txt", "add_executable(forgetful ../caller.c ../scaled.sprat)")
        said = self.configure(
            "C",
            """add_subdirectory(part)
            add_executable(listed_twice caller.c scaled.sprat)
            sprat_target_sources(listed_twice ./scaled.sprat)
            add_custom_target(for_an_editor SOURCES scaled.sprat)""",
        )
        self.assertEqual(said.count("CMake Warning"), 1, said)
        self.assertRegex(" ".join(said.split()), r"forgetful: .*scaled.sprat.* sprat_target_sources\(forgetful ")

    def test_mistakes_are_named(self):
        own = '"${CMAKE_SOURCE_DIR}/my headers/factor.h"'
        for call, message in (
            ("sprat_target_sources(absent scaled.sprat)", "there is no target 'absent'"),
            ("sprat_add_library(a STATIC scaled.sprat HEADER)", "HEADER needs a file name"),
            ("sprat_add_executable(a scaled.sprat)", "must enable C or CXX"),
            (f"enable_language(C)\nsprat_add_library(a scaled.sprat HEADER {own})", "HEADER would overwrite"),
        ):
            with self.subTest(call):
                self.assertIn(message, self.configure("NONE", call, status=1))


def page(name):
    return (SOURCE / "man" / name).read_text().replace("\\-", "-").replace("\\fB", " ").replace("\\fP", " ")


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", text))


class Manual(Case):
    def test_every_option_of_spratc_is_described(self):
        options = options_in(self.execute(BUILD / "bin/spratc", "--help"))
        self.assertIn("--check", options)
        self.assertEqual(options - options_in(page("spratc.1").partition(".SH OPTIONS")[2]), set())

    def test_the_installed_manual_has_all_that_it_links_to(self):
        self.execute(CMAKE, "--install", BUILD, "--component", "docs", "--prefix", self.folder)
        pages = list((self.folder / "share/doc/sprat").rglob("*.md"))
        links = [file.parent / link for file in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", file.read_text())]
        self.assertIn(self.folder / "share/doc/sprat/editors/README.md", links)
        self.assertEqual([link for link in links if not link.exists()], [])

    def test_every_command_and_option_of_sprat_is_described(self):
        usage = self.execute(BUILD / "bin/sprat", "--help")
        commands = re.findall(r"^  ([a-z]+)", usage, re.MULTILINE)
        self.assertIn("devices", commands)
        for command in commands:
            self.assertIn(f".SS {command}\n", page("sprat.1"))
            usage += self.execute(BUILD / "bin/sprat", command, "--help")
        self.assertEqual(options_in(usage) - options_in(page("sprat.1").partition(".SH COMMANDS")[2]), set())

    def test_the_variables_are_those_that_the_runtime_and_python_read(self):
        code = "".join(file.read_text() for part in ("energy", "runtime") for file in (SOURCE / part).rglob("*.cpp"))
        code += "".join(file.read_text() for file in (SOURCE / "python/sprat").glob("*.py"))
        read = set(re.findall(r'"(SPRAT_[A-Z_]+)"', code))
        self.assertIn("SPRAT_POLICY", read)
        self.assertEqual(set(re.findall(r"^\.B (SPRAT_\w+)", page("sprat-variables.7"), re.MULTILINE)), read)


class Toolkits(Case):
    def program(self, name, says):
        path = self.write(name, f"#!/bin/sh\necho '{says}'\n")
        path.chmod(0o755)
        return str(path)

    def test_spratc_names_a_clang_that_is_missing_or_of_another_version(self):
        self.write("a.sprat", "int main(void) { return 0; }\n")
        self.write("old/lib/clang/14/include/stddef.h", "")
        old = self.program("old/bin/clang", "clang version 14.0.6")
        for clang, finding in (("absent/clang", "not a program"), (old, "another version")):
            with self.subTest(finding):
                said = self.refusal(BUILD / "bin/spratc", "a.sprat", SPRAT_CLANG=clang)
                self.assertRegex(said, rf"Clang \d+ is needed.*{re.escape(clang)}.*{finding}.*apt-get install clang-")

    def test_spratc_takes_a_link_to_clang_from_the_path(self):
        self.write("a.sprat", "#include <stddef.h>\nint main(void) { return sizeof(size_t); }\n")
        (self.folder / "my-clang").symlink_to(CLANG)
        path = f"{self.folder}:{os.environ['PATH']}"
        self.execute(BUILD / "bin/spratc", "--run", "a.sprat", status=8, SPRAT_CLANG="my-clang", PATH=path)

    def test_one_configuration_names_all_that_is_lacking(self):
        said = self.refusal(
            *(CMAKE, "-S", SOURCE, "-B", "out", "-G", "Ninja"),
            "-DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON",
            "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON",
            "-DSPRAT_ANTLR=" + self.program("antlr4", "ANTLR Parser Generator  Version 4.5.3"),
            CUDACXX=self.program("nvcc", "Cuda compilation tools, release 10.2, V10.2.89"),
        )
        for pattern in (r"- LLVM \d+", r"- \{fmt\} 9", r"- ANTLR 4\.7 or newer \(.* is 4\.5\)", r"nvcc is CUDA 10\.2"):
            self.assertRegex(said, pattern)
        self.assertRegex(said, r"apt-get install .*llvm-\d+-dev .*environment\.yml")


@unittest.skipUnless(shutil.which("clang-tidy-19"), "clang-tidy-19 is not installed")
class Tidy(Case):
    def tidy(self, status, **texts):
        files = [str(self.write(f"{name}.cpp", text)) for name, text in texts.items()]
        commands = [{"directory": str(self.folder), "file": file, "command": "c++ -o x.o"} for file in files]
        self.write("build/compile_commands.json", json.dumps(commands))
        self.write(".clang-tidy", (SOURCE / ".clang-tidy").read_text())
        script = self.write("scripts/tidy", (SOURCE / "scripts/tidy").read_text())
        return self.execute(sys.executable, script, *files, status=status)

    def test_sources_that_are_read_as_one_keep_their_findings_and_gain_none(self):
        sound = "#include <stddef.h>\nstatic size_t count;\n"
        self.assertEqual(self.tidy(0, a=sound, b="#include <stddef.h>\n"), "")
        self.assertIn("reading apart b.cpp", self.tidy(0, a=sound, b=sound))
        for planted, check in (
            ("namespace n {}\nnamespace m = n;", "misc-unused-alias-decls"),
            ("#include <stddef.h>\n#include <stddef.h>", "readability-duplicate-include"),
            ("bool f(int i) {\nreturn i == i; }", "misc-redundant-expression"),
        ):
            self.assertRegex(self.tidy(1, a=sound, b=planted, c="int c;"), rf"b\.cpp:2:.*{check}")


if __name__ == "__main__":
    unittest.main()
