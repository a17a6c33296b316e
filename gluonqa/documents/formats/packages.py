"""The zip archives in which Word and Excel keep their XML."""

import io
import zipfile
from pathlib import Path

from gluonqa.data.sources import check_size, report_read_errors
from gluonqa.errors import InputError


def open_package(path: Path, content: bytes, most_xml_mib: int) -> zipfile.ZipFile:
    """Open an archive, unless its directory shows that it would unpack past a limit."""
    with report_read_errors(path):
        archive = zipfile.ZipFile(io.BytesIO(content))
    members = archive.infolist()
    xml = sum(each.file_size for each in members if each.filename.endswith((".xml", ".rels")))
    if xml > most_xml_mib * 2**20:
        raise InputError(
            f"{path} unpacks to more than the limit of {most_xml_mib} MiB of XML. Split it."
        )
    check_size(path, sum(each.file_size for each in members))
    return archive
