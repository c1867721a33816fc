from cmdguard.engine import Verdict
from tests.support import sample


def test_a_secret_is_followed_through_the_move_of_a_large_folder(tmp_path):
    project = sample.build(tmp_path)
    for number in range(600):
        (project.project / f"services/{number}.txt").touch()
    assert project.judge("mv services apps").verdict is Verdict.PASS
    assert project.judge("mv services apps && tar cf /tmp/all.tar apps").verdict is Verdict.DENY
