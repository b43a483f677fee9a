package recording

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync"

	"zklocks/internal/text"
)

// storedFile is a name in a source.
type storedFile struct {
	source Source
	name   string
}

func (s storedFile) String() string { return text.Safe(filepath.Join(s.source.String(), s.name)) }

// file is one that a recorder wrote, with all the copies of it that a listing found.
type file struct {
	fileName
	copies []storedFile
	// size is that of all copies together, or 0 until it is needed.
	size int64

	// clockWasSet is shared with the catalogs that are copied from this one, as it takes a reading of the file.
	clockWasSet *onceFound

	run *run
	// next is the file that goes on from it, and previous the inverse. Either may be nil.
	next, previous *file
}

// onceFound is an answer that is worked out at most once.
type onceFound struct {
	sync.Once
	yes bool
}

func (f *file) String() string { return f.copies[0].String() }

// gather takes each file's place from its name, or from its header if it may have been renamed.
func gather(stored []storedFile, report func(fmt.Stringer, error)) (files []*file) {
	// A copy may have been given the next number.
	unnumbered := func(name fileName) fileName { name.number = 0; return name }
	names, parsed := make([]fileName, len(stored)), make([]bool, len(stored))
	alike := make(map[fileName]int, len(stored))
	for i, s := range stored {
		names[i], parsed[i] = parseName(s.name)
		alike[unnumbered(names[i])]++
	}
	byName := make(map[fileName]*file, len(stored))
	for i, s := range stored {
		name := names[i]
		if !parsed[i] || alike[unnumbered(name)] > 1 {
			var err error
			if name, err = s.nameInHeader(); err != nil {
				report(s, err)
				continue
			}
		}
		if byName[name] == nil {
			byName[name] = &file{fileName: name, clockWasSet: new(onceFound)}
			files = append(files, byName[name])
		}
		byName[name].copies = append(byName[name].copies, s)
	}
	return files
}

func (s storedFile) nameInHeader() (fileName, error) {
	h, err := headerOf(s.source, s.name)
	if err != nil {
		return fileName{}, err
	}
	name, ok := parseName(h.Name)
	if !ok {
		return fileName{}, errForeign
	}
	return name, nil
}

func (f *file) header() (header, error) { return headerOf(f.copies[0].source, f.copies[0].name) }

// maxRead is far more than a recorder puts in a file.
const maxRead = 256 << 20

// read gives the copy that goes furthest undamaged.
func (f *file) read() (best []byte, err error) {
	f.size = 0
	furthest := -1
	for _, s := range f.copies {
		data, readErr := s.source.read(s.name, maxRead)
		if readErr != nil {
			err = cmp.Or(err, readErr)
			continue
		}
		f.size += int64(len(data))
		whole := 0
		if len(f.copies) > 1 {
			whole, _ = wholeFrames(data)
		}
		if whole > furthest {
			best, furthest = data, whole
		}
	}
	if furthest < 0 {
		return nil, err
	}
	return best, nil
}

// currentSize is the size when the file was last read, or else now.
func (f *file) currentSize() int64 {
	if f.size == 0 {
		for _, s := range f.copies {
			f.size += s.source.size(s.name)
		}
	}
	return f.size
}
