"""Reading a bag's file from its start, for one that has lost its end and with it its index."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype


class Stored(NamedTuple):
    topic: str
    kind: str
    time_ns: int
    content: bytes


def scan(path: Path) -> Iterator[Stored]:
    """Raises at the damage, after all that lies before it."""
    return {".mcap": _scan_mcap, ".db3": _scan_sqlite}.get(path.suffix, _scan_ros1)(path)


def _scan_mcap(path: Path) -> Iterator[Stored]:
    kinds, channels = {}, {}
    with path.open("rb") as stream:
        for record in StreamReader(stream, record_size_limit=path.stat().st_size).records:
            if isinstance(record, Schema):
                kinds[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record.topic, kinds.get(record.schema_id, "")
            elif isinstance(record, Message):
                yield Stored(*channels[record.channel_id], record.log_time, record.data)


def _scan_sqlite(path: Path) -> Iterator[Stored]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused whole
        topics = {number: names for number, *names in database.execute("SELECT id, name, type FROM topics")}
        query, last = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1", -1
        while row := database.execute(query, (last,)).fetchone():
            last, topic, time_ns, content = row
            yield Stored(topics[topic][0], topics[topic][1], time_ns, content)


def _scan_ros1(path: Path) -> Iterator[Stored]:
    connections: dict[int, tuple[str, str]] = {}

    def records(stream: BinaryIO) -> Iterator[Stored]:
        while stream.read(1):
            stream.seek(-1, 1)
            header, size = Header.read(stream), read_uint32(stream)
            kind = header.get_uint8("op")
            if kind == RecordType.CHUNK and (compression := header.get_string("compression")) != "none":
                yield from records(BytesIO(decompressors[compression](read_bytes(stream, size))))
            elif kind == RecordType.CONNECTION:
                stream.seek(-4, 1)
                name = normalize_msgtype(Header.read(stream).get_string("type"))
                connections[header.get_uint32("conn")] = header.get_string("topic"), name
            elif kind == RecordType.MSGDATA:
                yield Stored(*connections[header.get_uint32("conn")], header.get_time("time"), read_bytes(stream, size))
            elif kind != RecordType.CHUNK:  # the records of a plain chunk simply follow
                stream.seek(size, 1)

    with path.open("rb") as file:
        file.readline(32)
        yield from records(file)
