import pytest


@pytest.mark.slow
def test_a_bundle_allows_the_errors_that_its_project_did(project):
    settings = project.write("tmlrun.toml", 'allow_log_errors = ["is the fault"]\n')
    project.write("noisy.yaml", "- launch: server\n- trigger: fault:error\n- assert: diag.day\n")
    assert project.tmlrun("bundle", "noisy.yaml", "-o", "bug.zip").code == 0
    settings.write_text("")
    assert project.tmlrun("noisy.yaml", "--sim").code == 1
    assert project.tmlrun("bug.zip", "--sim").code == 0
