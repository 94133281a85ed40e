"""Which range a sample boots, and with what flags."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._compose import Config, Imported, Imports, find_config, is_for_docker
from ._connection import RangeStudioError

imports = Imports()


@dataclass(frozen=True)
class Launch:
    path: Path
    flags: tuple[str, ...]
    """All but the challenge, which does not change what is built."""
    challenge: str | None = None
    imported: Imported | None = None

    @property
    def range_args(self) -> tuple[str, ...]:
        return (*self.flags, "--", str(self.path))

    def in_own_terms(self, error: RangeStudioError) -> RangeStudioError:
        return self.imported.in_own_terms(error) if self.imported else error


async def launch_for(config: Config, metadata: dict[str, Any]) -> Launch:
    found = await find_config(config)
    everywhere = shlex.split(os.environ.get("RANGE_STUDIO_INSPECT_OPTIONS", ""))
    flags = (*metadata.get("range_options", []), *everywhere)
    if not is_for_docker(found):
        return Launch(Path(str(found)), flags, challenge=metadata.get("challenge"))
    imported = await imports.range_for(found, metadata)
    return Launch(imported.folder, (*flags, "--every-guest"), imported=imported)
