"""The container of HEIF and AVIF: its items, which are pictures, tiles and metadata."""

from collections import defaultdict

from imgsom.images.metadata import Metadata
from imgsom.images.readers.boxes import Box, Fields

_PICTURE_TYPES = (b"hvc1", b"av01", b"avc1", b"vvc1", b"jpeg", b"unci", b"grid", b"iden", b"iovl")
_METADATA_TYPES = (b"Exif", b"mime")
_HIDDEN_FLAG = 1
_IN_FILE, _IN_IDAT = 0, 1
_MOST_EXTENTS = 1000


class Items:
    def __init__(self, data: bytes) -> None:
        self._data, self._file = data, Box.of_file(data)
        self._meta = {box.kind: box for box in self._file.find(b"meta").children(4)}
        fields = Fields(self._box(b"pitm"))
        self._primary = fields.take(4 if fields.version else 2)
        self._type_positions, self._hidden = self._read_types()
        self._references = self._read_references()
        self._extents = self._read_extents()

    def metadata(self) -> Metadata:
        """Of the primary picture. A gain map or a depth map has XMP of its own."""
        first_of_type: dict[bytes, int] = {}
        for item in self._of_type(*_METADATA_TYPES):
            if self._primary in self._references[b"cdsc"].get(item, [self._primary]):
                first_of_type.setdefault(self._type(item), item)
        metadata = Metadata(xmp=self._content(first_of_type.get(b"mime", -1)))
        metadata.add_exif(self._content(first_of_type.get(b"Exif", -1)))
        return metadata

    def without_metadata(self) -> bytes:
        """The file with its metadata given a type that decoders pass over."""
        parts, position = [], 0
        view = memoryview(self._data)
        for start in sorted(self._type_positions[item] for item in self._of_type(*_METADATA_TYPES)):
            parts += [view[position:start], memoryview(b"skip")]
            position = start + 4
        return b"".join([*parts, view[position:]]) if parts else self._data

    def count_frames(self) -> int:
        """The samples of a sequence, or else the pictures that are no part of another."""
        for track in self._file.find(b"moov").children():
            if track.find(b"mdia", b"hdlr").body[8:12] == b"pict":
                return int.from_bytes(track.find(b"mdia", b"minf", b"stbl", b"stsz").body[8:12])
        parts = self._hidden.union(*self._references[b"dimg"].values())
        parts.update(self._references[b"thmb"], self._references[b"auxl"])
        return len(set(self._of_type(*_PICTURE_TYPES)) - parts | {self._primary})

    def is_truncated(self) -> bool:
        if self._file.find(b"moov").kind and self._file.find(b"mdat").is_cut:
            return True
        pieces = self._references[b"dimg"].get(self._primary, [self._primary])
        return any(end > len(self._data) for i in pieces for _, end in self._extents.get(i, []))

    def properties(self) -> list[Box]:
        """Of the primary picture."""
        holder = self._box(b"iprp")
        boxes = dict(enumerate(holder.find(b"ipco").children(), 1))
        fields = Fields(holder.find(b"ipma"))
        size, mask = (2, 0x7FFF) if fields.flags & 1 else (1, 0x7F)
        for _ in fields.count(4):
            item = fields.take(4 if fields.version else 2)
            indices = [fields.take(size) & mask for _ in fields.count(1)]
            if item == self._primary:
                return [boxes[index] for index in indices if index in boxes]
        return []

    def _box(self, kind: bytes) -> Box:
        return self._meta.get(kind, Box(b""))

    def _type(self, item: int) -> bytes:
        return self._data[self._type_positions[item] : self._type_positions[item] + 4]

    def _of_type(self, *types: bytes) -> list[int]:
        return [item for item in self._type_positions if self._type(item) in types]

    def _content(self, item: int) -> bytes:
        content = b""
        for start, end in self._extents.get(item, []):
            content += self._data[start : min(end, start + len(self._data) - len(content))]
        return content

    def _read_types(self) -> tuple[dict[int, int], set[int]]:
        """Where in the file each item's type stands, and the hidden items."""
        positions, hidden = {}, set()
        box = self._box(b"iinf")
        for entry in box.children(8 if Fields(box).version else 6):
            fields = Fields(entry)
            item = fields.take(4 if fields.version > 2 else 2)
            positions[item] = fields.position + 2
            if fields.flags & _HIDDEN_FLAG:
                hidden.add(item)
        return positions, hidden

    def _read_references(self) -> dict[bytes, dict[int, list[int]]]:
        """For each kind of reference, the items to which each item refers."""
        references: dict[bytes, dict[int, list[int]]] = defaultdict(dict)
        box = self._box(b"iref")
        size = 4 if Fields(box).version else 2
        for child in box.children(4):
            body = child.body
            targets = range(size + 2, len(body), size)
            references[child.kind][int.from_bytes(body[:size])] = [
                int.from_bytes(body[start : start + size]) for start in targets
            ]
        return references

    def _read_extents(self) -> dict[int, list[tuple[int, int]]]:
        """Where in the file each piece of each item starts and ends."""
        fields = Fields(self._box(b"iloc"))
        offset_size, length_size = divmod(fields.take(1), 16)
        base_size, index_size = divmod(fields.take(1), 16)
        id_size = 4 if fields.version > 1 else 2
        extents: dict[int, list[tuple[int, int]]] = {}
        for _ in fields.count(id_size):
            item = fields.take(id_size)
            method = fields.take(2) & 15 if fields.version else _IN_FILE
            fields.take(2)
            base = fields.take(base_size) + (self._box(b"idat").start if method == _IN_IDAT else 0)
            extents[item] = []
            for index in fields.count(2):
                if index == _MOST_EXTENTS or not length_size:
                    break
                fields.take(index_size if fields.version else 0)
                start = base + fields.take(offset_size)
                extents[item].append((start, start + fields.take(length_size)))
        return extents
