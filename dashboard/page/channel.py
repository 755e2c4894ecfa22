"""The websocket between a session and its page."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from bokeh.document import Document
from bokeh.document.events import (
    DocumentChangedEvent,
    DocumentPatchedEvent,
    MessageSentEvent,
    ModelChangedEvent,
    RootAddedEvent,
)
from bokeh.model import Model

TOPIC = "climlens"  # as in channel.js


def listen(document: Document, receive: Callable[[str], None]) -> None:
    document.on_message(TOPIC, receive)


def send(document: Document, message: dict[str, Any]) -> None:
    document.callbacks.trigger_on_change(MessageSentEvent(document, TOPIC, json.dumps(message, ensure_ascii=False)))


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
