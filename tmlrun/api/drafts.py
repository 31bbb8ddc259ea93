from tmlrun.runner.loading import check_text as check_text  # MOVED
