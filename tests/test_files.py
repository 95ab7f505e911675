"""Which paths may be written, and what a failed write leaves behind."""

import errno
import os

import pytest

from treelstm_np import InputError
from treelstm_np.files import atomic, check_output, protect


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("mine")
    return path


def test_an_existing_file_needs_overwrite(data):
    with pytest.raises(InputError, match=r"exists already.*overwrite=True"):
        check_output(data.with_name("new"), None, data)
    check_output(data, overwrite=True, inputs=[None, "sick", "word " * 999, [("a", "b")]])


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_input_is_never_an_output_under_any_name(data, tmp_path, overwrite):
    (tmp_path / "sub").mkdir()
    os.link(data, tmp_path / "sub" / "link")
    for out in (data, tmp_path / "sub" / ".." / data.name, tmp_path / "sub" / "link"):
        for inputs in ([data], [(str(data),)], [tmp_path]):
            with pytest.raises(InputError, match="one of the inputs"):
                check_output(out, overwrite=overwrite, inputs=inputs)
    with protect(data), pytest.raises(InputError, match="one of the inputs"):
        check_output(data, overwrite=overwrite)


def test_a_model_in_the_data_folder_is_no_input(data, tmp_path):
    check_output(data.rename(tmp_path / "model.safetensors"), overwrite=True, inputs=[tmp_path])


def test_paths_that_cannot_be_written_are_refused(data, tmp_path):
    for paths, message in (
        ([tmp_path], "is a folder"),
        ([data / "below"], "cannot write there"),
        ([tmp_path / "new", tmp_path / "new"], "two outputs"),
    ):
        with pytest.raises(InputError, match=message):
            check_output(*paths, overwrite=True)
    check_output(tmp_path / "not" / "yet" / "made")
    assert list(tmp_path.iterdir()) == [data]


def test_a_full_disk_names_the_path_and_keeps_the_old_file(data):
    with pytest.raises(OSError, match=r"No space.*pairs\.csv") as raised, atomic(data):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert raised.value.filename == str(data)
    assert data.read_text() == "mine"
