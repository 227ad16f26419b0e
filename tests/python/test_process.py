"""Threads, interrupts, fork and the end of the interpreter."""

import copy
import json
import pickle
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import sprat
from numpy.testing import assert_array_equal
from support import SIMULATED, cases, run

lib = cases()


class Process(unittest.TestCase):
    def test_other_threads_run_during_a_call(self):
        script = """
            import threading
            waiting, go = np.zeros((2, 1), np.int32)
            thread = threading.Thread(target=cases()["await"], args=(waiting, go))
            thread.start()
            while not waiting[0]:
                pass
            go[0] = 1
            thread.join()
        """
        self.assertEqual(run(script), (0, ""))

    def test_threads_share_inputs_and_keep_their_own_errors(self):
        shared, rows = np.arange(50, dtype=np.int32), np.zeros((4, 50), np.int32)

        def work(i):
            for _ in range(100):
                lib.axpy(i, shared, rows[i], rows[i])
                with self.assertRaisesRegex(sprat.CallError, f"shapes differ.*{777 + i}"):
                    lib.add(sprat.zeros(777 + i, np.int32), rows[i], rows[i])

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        assert_array_equal(rows, 100 * np.outer(range(4), shared))

    def test_a_finaliser_does_not_hide_a_failure(self):
        script = """
            lib, wrong = cases(), [sprat.zeros(n, np.int32) for n in (1, 2, 3)]
            doomed = [sprat.zeros(1) for _ in range(2000)]
            def free_one(frame, event, argument):
                frame.f_trace_opcodes = True
                if frame.f_code.co_name == "checked":
                    doomed.pop()
                    return free_one
            sys.settrace(free_one)
            try:
                lib.add(*wrong)
            except sprat.CallError as error:
                print("shapes differ" in str(error), len(doomed) < 2000)
        """
        self.assertEqual(run(script), (0, "True True\n"))

    def test_an_interrupt_leaves_no_array_lent(self):
        script = """
            import signal
            lib, x = cases(), np.ones(1000, np.int32)
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            for turn in range(1, 1000):
                try:
                    signal.setitimer(signal.ITIMER_REAL, turn * 1e-6)
                    while True:
                        lib.axpy(0, x[:turn], x[:turn], x[:turn])
                except KeyboardInterrupt:
                    pass
            lib.axpy(1, x, x, x)
            print(x.min(), x.max())
        """
        self.assertEqual(run(script), (0, "2 2\n"))

    def test_a_stream_may_come_before_any_library(self):
        self.assertEqual(run("x = sprat.Stream(np.arange(3, 0, -1), 'i4'); print(cases().least(x).index)"), (0, "2\n"))

    def test_a_wrong_variable_is_an_exception(self):
        script = "try: sprat.zeros(1)\nexcept sprat.SettingError as error: print('SPRAT_THREADS' in str(error))"
        self.assertEqual(run(script, SPRAT_THREADS="many"), (0, "True\n"))

    def test_printf_is_not_held_back(self):
        self.assertEqual(run("cases().say('first'); print('second', flush=True)"), (0, "first\nsecond\n"))

    def test_exit_finishes_calls_and_keeps_the_status(self):
        script = """
            import atexit
            atexit.register(lambda: print(x[0], lib.least(x).min))
            lib, x, one = cases(), sprat.zeros(1000, np.int32), sprat.Stream(np.ones(1000, np.int32))
            cycle = [x[1:], sprat.zeros(1)]
            cycle.append(cycle)
            for _ in range(10):
                lib.axpy(1, one, x, x)
            sys.exit(3)
        """
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "run.json")
            self.assertEqual(run(script, SPRAT_POLICY="gpu", SPRAT_REPORT=str(report), **SIMULATED), (3, "10 10\n"))
            self.assertEqual(json.loads(report.read_text())["kernels"][0]["calls"]["gpu0"], 10)

    def test_exit_while_a_daemon_thread_makes_calls(self):
        script = """
            import threading
            lib, x, started = cases(), np.ones(1 << 18, np.int32), threading.Event()
            def work():
                while True:
                    lib.axpy(1, x, x, x)
                    started.set()
            threading.Thread(target=work, daemon=True).start()
            started.wait()
        """
        self.assertEqual(run(script), (0, ""))

    def test_loaded_code_can_be_copied_but_not_sent_to_another_process(self):
        for code in (lib, lib.count, lib.tail):
            self.assertIs(copy.copy(code), code)
            self.assertIs(copy.deepcopy({"held": code})["held"], code)
            self.assertRaisesRegex(TypeError, "call sprat.load in the process", pickle.dumps, code)

    def test_fork(self):
        script = """
            import warnings
            warnings.simplefilter("ignore", DeprecationWarning)
            lib = cases()
            if os.fork() == 0:
                sys.exit(lib.count(7, True))
            print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
            kept, dropped = sprat.Stream(np.arange(3.0)), sprat.zeros(3)
            if os.fork() == 0:
                del dropped
                try:
                    kept.numpy()
                except sprat.CallError as error:
                    sys.exit(5 if "forked" in str(error) and "spawn" in str(error) else 6)
            print(os.waitstatus_to_exitcode(os.wait()[1]), kept[2])
        """
        self.assertEqual(run(script), (0, "7\n5 2.0\n"))


if __name__ == "__main__":
    unittest.main()
