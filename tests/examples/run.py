#!/usr/bin/env python3
"""Tests the sample programs. It needs only Python, this folder and the executables.

On a machine with a GPU:  run.py --bin FOLDER --gpu RealGpu CollaborativeGpu TasksOnGpu
"""

import argparse
import sys
import unittest
from pathlib import Path

import collaborative_tests
import fluid_tests
import graph_tests
import lu_tests
import pipeline_tests
import placement_tests
import rank_tests
import task_tests
from sample_case import SampleCase

SKIPPED = 77


def main():
    suites = {
        name: suite
        for module in (placement_tests, fluid_tests, lu_tests, collaborative_tests, graph_tests, task_tests,
                       pipeline_tests, rank_tests)
        for name, suite in vars(module).items()
        if isinstance(suite, type) and issubclass(suite, SampleCase) and suite is not SampleCase
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, required=True, help="the folder that holds the examples")
    parser.add_argument("--data", type=Path, default=Path(__file__).parent / "../../../shared/data",
                        help="the folder that holds the SuiteSparse matrices")
    parser.add_argument("--gpu", action="store_true", help="fail, rather than skip, if there is no usable GPU")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)} (default: all)")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suites):
        parser.error(f"no suite named {', '.join(unknown)}")
    SampleCase.options = options

    chosen = [unittest.defaultTestLoader.loadTestsFromTestCase(suites[name]) for name in options.suites or suites]
    result = unittest.TextTestRunner(verbosity=2).run(unittest.TestSuite(chosen))
    if not result.wasSuccessful():
        return 1
    return SKIPPED if len(result.skipped) == result.testsRun else 0


if __name__ == "__main__":
    sys.exit(main())
