from workbench.journal.journal import read_journal
from workbench.journal.status import read_status
from workbench.workspace import RunFolder


def test_a_run_that_ends_while_it_is_being_read_is_not_taken_for_dead(bench):
    bench.run("r", "--max-questions", 1, strategy="no-memory")
    folder, change = RunFolder(bench.journal("r").parent), "UPDATE run SET value = ? WHERE key = 'status'"
    bench.sql("r", change, '"running"')
    with read_journal(folder.journal) as view:
        assert read_status(view, folder)[0] == "stopped"
        bench.sql("r", change, '"complete"')
        assert read_status(view, folder)[0] == "running"
