"""The scripts, styles and icon. Their types are fixed here, since Windows' registry can give others."""

from importlib.resources import files
from pathlib import PurePath

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from parvec import frontend

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = {file.name: file for file in files(__package__).joinpath("static").iterdir()}


async def asset(request: Request) -> Response:
    name = request.path_params["name"]
    if name == "style.css":  # that of the files that INTO writes
        text = frontend.html_templates().get_template(name).render()
    elif name in _FILES:
        text = _FILES[name].read_text(encoding="utf-8")
    else:
        raise HTTPException(404)
    return Response(text, media_type=_TYPES[PurePath(name).suffix])
