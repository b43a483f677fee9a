package summary

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/adrg/xdg"
)

// UserLimit is the most that the user's cache takes of the disk.
const UserLimit = 256 << 20

// Cache keeps summaries. A nil Cache keeps none. No failure of it is reported, as that costs only time.
type Cache struct {
	// beside has the folders that a monitor may have put summaries in.
	beside []string
	// New ones go to own or to keep. The other is nil.
	own  *folder
	keep func(name string, data []byte)
}

// folder has summaries under their ids. Several programs may use it at once.
type folder struct {
	dir   string
	limit int64
	// written is the size of what was stored since the last trim.
	written atomic.Int64
}

// NewCache touches no file yet. Beyond limit bytes, the summaries that were used longest ago go.
func NewCache(dir string, limit int64) *Cache { return &Cache{own: &folder{dir: dir, limit: limit}} }

// UserCache is the one in the user's cache folder.
func UserCache() *Cache {
	return NewCache(filepath.Join(xdg.CacheHome, "zklocks", "summaries"), UserLimit)
}

// Beside is the cache of a monitor. keep may put a file in a folder that readers will be LookingFirstIn.
func Beside(keep func(name string, data []byte)) *Cache { return &Cache{keep: keep} }

// LookingFirstIn returns a cache that also finds what a monitor has put in some folders. It never writes there.
func (c *Cache) LookingFirstIn(folders []string) *Cache {
	if c == nil {
		return nil
	}
	return &Cache{beside: folders, own: c.own, keep: c.keep}
}

// load gives what is kept under an id, and is undamaged.
func (c *Cache) load(i id) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if c == nil {
			return
		}
		for _, dir := range c.beside {
			if encoded, ok := unpack(i, readFile(filepath.Join(dir, i.nameBeside()), maxSize)); ok && !yield(encoded) {
				return
			}
		}
		if c.own == nil {
			return
		}
		path := filepath.Join(c.own.dir, i.fileName())
		if encoded, ok := unpack(i, readFile(path, maxSize)); ok {
			now := time.Now()
			_ = os.Chtimes(path, now, now) // or else it only goes sooner
			yield(encoded)
		}
	}
}

// readFile gives the first bytes, or nil for what cannot be a summary's file. To open a pipe would block.
func readFile(path string, most int) []byte {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, min(info.Size(), int64(most)))
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	return data
}

// has reports a file under an id. Only load tells whether that is damaged.
func (c *Cache) has(i id) bool {
	isOfID := func(dir, name string) bool {
		return bytes.Equal(readFile(filepath.Join(dir, name), len(i.head())), i.head())
	}
	isBeside := slices.ContainsFunc(c.beside, func(dir string) bool { return isOfID(dir, i.nameBeside()) })
	return isBeside || c.own != nil && isOfID(c.own.dir, i.fileName())
}

// store gives the share of the cache that the summary takes. It is 1 if that was not kept, and 0 if a monitor decides.
func (c *Cache) store(i id, encoded []byte) (share float64) {
	switch {
	case c == nil || len(encoded) > maxSize:
		return 1
	case c.keep != nil:
		c.keep(i.nameBeside(), pack(i, encoded))
		return 0
	}
	return c.own.store(i.fileName(), pack(i, encoded))
}

func (f *folder) store(name string, data []byte) (share float64) {
	if int64(len(data)) > f.limit || WriteFile(f.dir, name, data) != nil {
		return 1
	}
	// A long window must not take the folder far past its limit before it ends.
	size := onDisk(int64(len(data)))
	if f.written.Add(size) > f.limit/16 {
		f.trim()
	}
	return float64(size) / float64(f.limit)
}

// WriteFile lets no reader see half of a file. It is not synced: the checksum tells what a power cut leaves.
func WriteFile(dir, name string, data []byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "unfinished-*"+extension)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(dir, name))
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// onDisk is about what a file of a size takes.
func onDisk(size int64) int64 {
	const block = 4 << 10
	return (size + block - 1) / block * block
}

func (c *Cache) trim() {
	if c != nil && c.own != nil {
		c.own.trim()
	}
}

// trim brings the folder within its limit, if anything was stored.
func (f *folder) trim() {
	if f.written.Swap(0) == 0 {
		return
	}
	files := filesIn(f.dir)
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var used int64
	for _, file := range files {
		if used += onDisk(file.Size()); used > f.limit {
			os.Remove(filepath.Join(f.dir, file.Name()))
		}
	}
}

// filesIn lists the summaries of a folder, and nothing else that it has.
func filesIn(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), extension) || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	return files
}
