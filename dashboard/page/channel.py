"""The websocket between a session and its page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bokeh.document import Document
from bokeh.document.events import DocumentChangedEvent, DocumentPatchedEvent, ModelChangedEvent, RootAddedEvent
from bokeh.model import Model
from panel.custom import JSComponent
from panel.models.esm import ESMEvent


class Channel(JSComponent):
    """Carries messages both ways. Its script patches the page's regions in place."""

    _esm = (Path(__file__).parent / "channel.js").read_text(encoding="utf-8")


def send(document: Document, message: dict[str, Any]) -> None:
    document.callbacks.send_event(ESMEvent(model=document.roots[0], data=message))


def _brings_models(event: DocumentChangedEvent) -> bool:
    new = event.new if isinstance(event, ModelChangedEvent) else None
    items = new if isinstance(new, list) else [new]
    return isinstance(event, RootAddedEvent) or any(isinstance(item, Model) for item in items)


@asynccontextmanager
async def one_message(document: Document) -> AsyncIterator[None]:
    """Send all changes made in the block together, so that the browser never draws half of them.

    Enter it under the document's lock, which keeps messages in order. Panel's `hold` batches too, but writes outside
    that lock, and can strand a batch when the socket is busy.
    """
    document.hold("combine")
    document.models._freeze_count += 1  # as `freeze` does, which would then list all models again, needed or not
    try:
        yield
    finally:
        held = document.callbacks._held_events
        document.models._freeze_count -= 1
        if any(map(_brings_models, held)):
            document.models.recompute()
        changes = [event for event in held if isinstance(event, DocumentPatchedEvent)]
        held[:] = [event for event in held if not isinstance(event, DocumentPatchedEvent)]
        document.unhold()
    context: Any = document.session_context
    for connection in list(context.session._subscribed_connections):
        await connection._socket.send_message(connection.protocol.create("PATCH-DOC", changes))
