from tmlrun.runner.recorder import file_stem  # MOVED


class FileNames:  # MOVED
    claim = staticmethod(file_stem)  # MOVED
