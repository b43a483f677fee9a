package summary

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"zklocks/internal/past"
)

// A file is the magic, the id, and one zstd frame with its checksum.
const (
	magic     = "zklocks summary\n"
	extension = ".zksum"
	// maxSize bounds a summary, packed or not. A larger one is not kept.
	maxSize = 32 << 20
)

// id stands for one kind of summary of one part.
type id struct {
	kind  string
	since time.Time
	sum   [sha256.Size]byte
}

func idOf(kind string, part past.Part) id {
	all := fmt.Appendf(nil, "%q %q %d %d", kind, part.Key, part.Since.UnixMicro(), part.Until.UnixMicro())
	return id{kind, part.Since, sha256.Sum256(all)}
}

func (i id) fileName() string { return hex.EncodeToString(i.sum[:16]) + extension }

const timeLayout = "20060102T150405.000Z"

// nameBeside leaves the key out, so that a monitor's new summary of a part replaces a stale one.
func (i id) nameBeside() string {
	kind := sha256.Sum256([]byte(i.kind))
	return i.since.UTC().Format(timeLayout) + "-" + hex.EncodeToString(kind[:4]) + extension
}

// File is a summary that a monitor keeps.
type File struct {
	Path string
	Size int64
	// Since is that of its part. It is zero for a file that was left unfinished.
	Since time.Time
}

// FilesBeside lists a monitor's folder of summaries, oldest first.
func FilesBeside(dir string) (files []File) {
	for _, info := range filesIn(dir) {
		stamp, _, _ := strings.Cut(info.Name(), "-")
		since, _ := time.Parse(timeLayout, stamp)
		files = append(files, File{filepath.Join(dir, info.Name()), info.Size(), since})
	}
	slices.SortStableFunc(files, func(a, b File) int { return a.Since.Compare(b.Since) })
	return files
}

func (i id) head() []byte { return append([]byte(magic), i.sum[:]...) }

func pack(i id, encoded []byte) []byte {
	// Only options that contradict each other fail.
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderCRC(true), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	return packer.EncodeAll(encoded, i.head())
}

// unpack is the inverse of pack. It refuses a file that is damaged, or has another id.
func unpack(i id, file []byte) (encoded []byte, ok bool) {
	packed, isOurs := bytes.CutPrefix(file, i.head())
	var frame zstd.Header
	if !isOurs || frame.Decode(packed) != nil || !frame.HasCheckSum {
		return nil, false
	}
	// With no goroutines of its own, it needs no closing. Only bad options fail.
	unpacker, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxSize))
	encoded, err := unpacker.DecodeAll(packed, nil)
	return encoded, err == nil
}
