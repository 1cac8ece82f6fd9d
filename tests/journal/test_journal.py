import subprocess
import sys

from workbench.journal.journal import FORMAT_VERSION


def test_a_new_journal_has_this_format_and_reading_it_needs_no_pandas(bench):
    bench.run("r", "--max-questions", 1, strategy="no-memory")
    assert bench.sql("r", "PRAGMA user_version") == [(FORMAT_VERSION,)]
    code = (
        "import sys\n"
        "from workbench.cli.app import app\n"
        "app(['show', 'r'], standalone_mode=False)\n"
        "print(sorted({'sqlite_utils', 'pandas'} & sys.modules.keys()))"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert ("complete" in shown, shown.splitlines()[-1]) == (True, "[]")
