# MOVED: use experiments.study.Study
from experiments.results.journal import journal_path, latest_unfinished, saved_seed  # noqa: F401


def play_with_journal(index, job, journal, workers, cluster, progress):  # type: ignore
    return journal.play(index, workers, cluster, progress)


def seed_to_resume(out):  # type: ignore
    from experiments.study import _seed_to_resume

    return _seed_to_resume(out)


def journal_finished_run(out, jobs, journal):  # type: ignore
    from experiments.study import _finished_tables

    journal.take_finished_run(out, _finished_tables(out))
