import subprocess
import sys


def test_counting_the_cores_leaves_a_users_parallel_jobs_their_shared_memory():
    code = (
        "import joblib, numpy; from treeport.cores import usable_cores; usable_cores()\n"
        "large = numpy.ones(1_000_000)\n"
        "print(joblib.Parallel(2)(joblib.delayed(len)(large) for _ in range(2)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[1000000, 1000000]\n", "")
