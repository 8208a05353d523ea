import pytest
from support.story import Story


@pytest.fixture
def story(tmp_path):
    return Story(tmp_path)


@pytest.fixture(params=[False, True], ids=["fine-stamps", "one-second-stamps"])
def any_story(tmp_path, request):
    return Story(tmp_path, whole_seconds=request.param)
