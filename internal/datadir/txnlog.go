package datadir

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"zklocks/internal/znode"
)

// After the file header, a log is a run of frames: an 8-byte checksum, a 4-byte
// length, the transaction, and an end mark. The server pads the file with
// zeros ahead of what it writes.
const (
	frameHeaderSize = 12
	endMark         = 'B'
	logMagic        = "ZKLG"

	// searchReach is how far to look for more of the log after a frame that cannot be read.
	searchReach   = 4 << 20
	logBufferSize = 16 << 10
)

type frameState uint8

const (
	frameWhole frameState = iota
	frameBadChecksum
	frameBroken
	frameAbsent
)

type frameHeader [frameHeaderSize]byte

func (h *frameHeader) checksum() uint64 { return binary.BigEndian.Uint64(h[:]) }

// plausible reports whether the checksum, which has 32 bits, leaves the rest of its field empty.
func (h *frameHeader) plausible() bool { return h.checksum()>>32 == 0 }

// size is that of the whole frame.
func (h *frameHeader) size() int64 {
	return frameHeaderSize + int64(binary.BigEndian.Uint32(h[8:])) + 1
}

// fits reports whether a frame with this header could lie within room bytes.
func (h *frameHeader) fits(room int64) bool {
	return h.size() > frameHeaderSize+txnHeaderSize && h.size() <= room
}

// check judges the bytes that follow the header, end mark included.
func (h *frameHeader) check(rest []byte) frameState {
	switch last := len(rest) - 1; {
	case rest[last] != endMark:
		return frameBroken
	case uint64(adler32.Checksum(rest[:last])) != h.checksum():
		return frameBadChecksum
	default:
		return frameWhole
	}
}

// position is where a transaction is: in which log, by the zxid in its name, and at which byte.
type position struct {
	log    znode.Zxid
	offset int64
}

// logCursor is a place in a log, from which reading can go on later.
type logCursor struct {
	dataFile
	offset int64
	// The last whole frame, by which to know the file again.
	lastOffset int64
	lastHeader frameHeader
	// finished says that a later log exists, so the server no longer writes this one.
	finished bool
}

// rewritten reports whether the log lost what was read from it: a follower
// truncates its log to match a new leader, and a server may be wiped.
func (c *logCursor) rewritten() bool {
	if c.lastOffset == 0 {
		return false
	}
	file, err := os.Open(c.path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer func() { _ = file.Close() }()
	var header frameHeader
	_, err = file.ReadAt(header[:], c.lastOffset)
	return err != nil || header != c.lastHeader
}

// advance reads to the end of what is written, or stops before the transaction for which visit returns false.
func (c *logCursor) advance(ctx context.Context, visit func(txn) bool, damaged func(offset int64)) error {
	file, err := os.Open(c.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	frames := frameReader{file: file, size: info.Size(), in: bufio.NewReaderSize(nil, logBufferSize)}
	if c.offset == 0 {
		if !frames.mayBeLog(c.finished) {
			damaged(0)
		}
		c.offset = fileHeaderSize
	}
	frames.seek(c.offset)

	var suspect int64
	for ctx.Err() == nil {
		state, err := frames.read(c.offset)
		if err != nil {
			return err
		}
		next := c.offset + frames.header.size()
		if state == frameWhole {
			x := decodeTxn(frames.rest[:len(frames.rest)-1])
			x.position = position{c.zxid, c.offset}
			if !visit(x) {
				return nil
			}
			c.lastOffset, c.lastHeader = c.offset, frames.header
			c.offset = next
			continue
		}
		if state != frameBadChecksum {
			var ordinaryEnd bool
			next, ordinaryEnd, err = frames.lookPast(c.offset, state, c.finished)
			if err != nil || ordinaryEnd {
				return err
			}
		}
		// The server may have been writing this very frame, so it is read once more.
		if suspect == c.offset {
			damaged(c.offset)
			if next == 0 {
				return nil
			}
			c.offset = next
		} else {
			suspect = c.offset
		}
		frames.seek(c.offset)
	}
	return ctx.Err()
}

type frameReader struct {
	file io.ReaderAt
	size int64
	in   *bufio.Reader

	header frameHeader
	// rest is that of the last frame. It lies in the buffer, or in large.
	rest, large []byte
}

func (r *frameReader) seek(offset int64) {
	r.in.Reset(io.NewSectionReader(r.file, offset, max(0, r.size-offset)))
}

// read takes the next frame, which is at offset.
func (r *frameReader) read(offset int64) (frameState, error) {
	r.header = frameHeader{}
	header, err := r.take(frameHeaderSize)
	copy(r.header[:], header)
	if r.header == (frameHeader{}) {
		return frameAbsent, unlessEnd(err)
	}
	if err != nil {
		return frameBroken, unlessEnd(err)
	}
	if !r.header.fits(r.size - offset) {
		return frameBroken, nil
	}
	size := int(r.header.size() - frameHeaderSize)
	if size > logBufferSize {
		return r.readLarge(offset, size)
	}
	if r.rest, err = r.take(size); err != nil {
		return frameBroken, unlessEnd(err)
	}
	return r.header.check(r.rest), nil
}

// take gives the next bytes where they lie in the buffer, or fewer and an error.
func (r *frameReader) take(count int) ([]byte, error) {
	taken, err := r.in.Peek(count)
	_, _ = r.in.Discard(len(taken)) // cannot fail after Peek
	return taken, err
}

// readLarge takes the rest of a frame that is larger than the buffer.
func (r *frameReader) readLarge(offset int64, size int) (frameState, error) {
	var mark [1]byte // a damaged length must not cost megabytes of reading
	if _, err := r.file.ReadAt(mark[:], offset+r.header.size()-1); err != nil || mark[0] != endMark {
		return frameBroken, unlessEnd(err)
	}
	r.large = slices.Grow(r.large[:0], size)[:size]
	if _, err := io.ReadFull(r.in, r.large); err != nil {
		return frameBroken, unlessEnd(err)
	}
	r.rest = r.large
	return r.header.check(r.rest), nil
}

// mayBeLog checks the file's first bytes. Until the log is finished, the server may not have written them.
func (r *frameReader) mayBeLog(finished bool) bool {
	start := make([]byte, len(logMagic))
	_, _ = r.file.ReadAt(start, 0) // reading the frames reports any error
	written := string(bytes.TrimRight(start, "\x00"))
	return written == logMagic || !finished && strings.HasPrefix(logMagic, written)
}

// lookPast is for the frame at offset, which is absent or broken. It finds the next whole frame, or gives 0.
// A log may end in an ordinary way there: in zeros, or in the start of a frame and then zeros.
func (r *frameReader) lookPast(offset int64, state frameState, finished bool) (next int64, ordinaryEnd bool, err error) {
	// The end mark is written last.
	unwritten := offset + r.header.size() - 1
	if state == frameAbsent {
		unwritten = offset
	}
	cutShort := state == frameBroken && unwritten >= r.size
	ordinaryEnd = r.header.plausible() && (!cutShort || !finished)
	if ordinaryEnd {
		ordinaryEnd, err = r.onlyZerosFrom(unwritten)
	}
	if err != nil || ordinaryEnd && state == frameAbsent {
		return 0, ordinaryEnd, err
	}
	next, err = r.search(offset)
	return next, ordinaryEnd && next == 0, err
}

func (r *frameReader) onlyZerosFrom(offset int64) (bool, error) {
	r.seek(offset)
	for range searchReach / logBufferSize {
		chunk, err := r.take(logBufferSize)
		if bytes.Count(chunk, []byte{0}) != len(chunk) {
			return false, nil
		}
		if err != nil {
			return true, unlessEnd(err)
		}
	}
	return true, nil
}

// search finds the first whole frame after offset, or gives 0. It looks nearby first, as a log may be damaged in many places.
func (r *frameReader) search(offset int64) (int64, error) {
	for reach := int64(logBufferSize); reach <= searchReach; reach *= 16 {
		window := make([]byte, max(0, min(reach, r.size-offset)))
		n, err := r.file.ReadAt(window, offset)
		for at := 1; at+frameHeaderSize < n; at++ {
			header := (*frameHeader)(window[at:])
			if header.fits(int64(n-at)) && header.plausible() && header.check(window[at:][frameHeaderSize:header.size()]) == frameWhole {
				return offset + int64(at), nil
			}
		}
		if int64(n) < reach {
			return 0, unlessEnd(err)
		}
	}
	return 0, nil
}

func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
