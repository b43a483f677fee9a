package recording

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/klauspost/compress/zstd"
)

const (
	// magic and the version make the first line of a file.
	magic   = "zklocks recording "
	version = 1

	// frameSize is where the recorder ends a frame. maxFrame leaves room for one more record of the longest path.
	frameSize, maxFrame = 128 << 10, 8 << 20
	// worthCompressing is the least that zstd's own header does not outweigh.
	worthCompressing = 128
)

// header is the first frame of a file, as JSON.
type header struct {
	// Name is the one that the recorder gave the file, so that a copy may have any.
	Name    string   `json:"name"`
	Servers []string `json:"servers"`
	Root    string   `json:"root"`
	// Polled says why the file has readings of the tree and no events, if that is so.
	Polled string `json:"polled,omitempty"`
}

// frameWriter makes the frames of one file.
type frameWriter struct {
	// checksum runs over all frames so far, so that none can be left out or moved.
	checksum uint32
}

func newCompressor() *zstd.Encoder {
	// Only options that contradict each other fail.
	compressor, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false), zstd.WithWindowSize(frameSize), zstd.WithLowerEncoderMem(true))
	return compressor
}

func (w *frameWriter) appendStart(out []byte, h header) []byte {
	encoded, _ := json.Marshal(h) // strings always can be
	return w.appendFrame(fmt.Appendf(out, "%s%d\n", magic, version), encoded, 0)
}

func (w *frameWriter) appendRecords(out, records []byte, compressor *zstd.Encoder) []byte {
	if len(records) >= worthCompressing {
		if packed := compressor.EncodeAll(records, nil); len(packed) < len(records) {
			return w.appendFrame(out, packed, 1)
		}
	}
	return w.appendFrame(out, records, 0)
}

func (w *frameWriter) appendFrame(out, body []byte, compressed uint64) []byte {
	start := len(out)
	out = append(binary.AppendUvarint(out, uint64(len(body))<<1|compressed), body...)
	w.checksum = crc32.Update(w.checksum, crc32.IEEETable, out[start:])
	return binary.BigEndian.AppendUint32(out, w.checksum)
}

var (
	errForeign  = errors.New("it is not a zklocks recording")
	errEmpty    = errors.New("it was cut short before its first moment")
	errChecksum = errors.New("a checksum does not match")
)

// frameReader is the inverse of frameWriter.
type frameReader struct {
	rest     []byte
	checksum uint32
	unpacker *unpacker
	unpacked []byte
}

// unpacker is shared by the readers of many files, as to make one costs more than to unpack a frame.
type unpacker struct{ decoder *zstd.Decoder }

func (u *unpacker) unpack(packed, into []byte) ([]byte, error) {
	if u.decoder == nil {
		// With no goroutines of its own, it needs no closing. Only bad options fail.
		u.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFrame))
	}
	return u.decoder.DecodeAll(packed, into)
}

// readHeader checks the start of a file, and returns a reader of the frames that follow.
func readHeader(file []byte) (h header, frames *frameReader, err error) {
	line, rest, wholeLine := bytes.Cut(file, []byte("\n"))
	number, isOurs := bytes.CutPrefix(line, []byte(magic))
	found, err := strconv.Atoi(string(number))
	switch {
	case !wholeLine && (isOurs || bytes.HasPrefix([]byte(magic), line)):
		return h, nil, errEmpty
	case isOurs && bytes.HasSuffix(number, []byte("\r")):
		return h, nil, errors.New("it was copied as text, which changed its line ends; copy it again as a binary file")
	case !isOurs || err != nil || found < 1:
		return h, nil, errForeign
	case found > version:
		return h, nil, fmt.Errorf("it has version %d of the format, and this zklocks reads up to %d; use a newer zklocks", found, version)
	}
	frames = &frameReader{rest: rest, unpacker: new(unpacker)}
	body, err := frames.next()
	if errors.Is(err, io.EOF) {
		return h, nil, errEmpty
	}
	if err != nil || json.Unmarshal(body, &h) != nil || h.Root == "" || h.Root[0] != '/' {
		return h, nil, errors.New("its header is damaged")
	}
	return h, frames, nil
}

// wholeFrames counts the bytes of a file that match their checksums, and returns a reader of the last such frame, or nil.
func wholeFrames(file []byte) (size int, last *frameReader) {
	_, frames, err := readHeader(file)
	if err != nil {
		return 0, nil
	}
	for {
		before := *frames
		if _, _, err := frames.nextStored(); err != nil {
			return len(file) - len(before.rest), last
		}
		last = &before
	}
}

// next gives a frame's body, which is valid until the next call. It returns io.EOF
// at the end of the file, and for a last frame that was not written whole.
func (r *frameReader) next() ([]byte, error) {
	body, compressed, err := r.nextStored()
	if !compressed {
		return body, err
	}
	r.unpacked, err = r.unpacker.unpack(body, r.unpacked[:0])
	if err != nil {
		return nil, errBadRecord
	}
	return r.unpacked, nil
}

// nextStored is next without the unpacking.
func (r *frameReader) nextStored() (body []byte, compressed bool, err error) {
	word, size := binary.Uvarint(r.rest)
	length := word >> 1
	if size < 0 || length > maxFrame {
		return nil, false, errChecksum
	}
	end := size + int(length)
	if size == 0 || end+crc32.Size > len(r.rest) {
		return nil, false, io.EOF
	}
	r.checksum = crc32.Update(r.checksum, crc32.IEEETable, r.rest[:end])
	if r.checksum != binary.BigEndian.Uint32(r.rest[end:]) {
		if len(bytes.TrimLeft(r.rest[end:], "\x00")) == 0 { // a power cut leaves zeros
			return nil, false, io.EOF
		}
		return nil, false, errChecksum
	}
	body, r.rest = r.rest[size:end], r.rest[end+crc32.Size:]
	return body, word&1 == 1, nil
}
