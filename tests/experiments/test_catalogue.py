import pytest

from rnn2fsa.experiments import catalogue


@pytest.mark.parametrize("name", catalogue.NAMES)
def test_the_help_lists_each_studys_tasks_in_order(name):
    assert catalogue.tasks_of(name) == tuple(catalogue.study_named(name).tasks)
