// Package datadir reads a ZooKeeper server's snapshots and transaction logs,
// which hold what no client can see: the type each node was created as.
// It only reads, and the server may be writing meanwhile.
package datadir

import (
	"cmp"
	"context"
	"io"
	"iter"
	"path"
	"slices"
	"sync"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// Options say which files to read and how much of them to keep.
type Options struct {
	// Dir is the server's dataDir, its version-2 folder, or one snapshot.
	Dir string
	// LogDir is the server's dataLogDir or its version-2 folder. Without it,
	// logs are looked for beside the snapshots, unless Dir is one snapshot.
	LogDir string
	// Root is the server-absolute path of the subtree to keep. Empty is "/".
	Root string
	// Setup is for paths on the server.
	Setup recipe.Setup
	// At, unless it is zero, is the moment to show instead of the latest. Such a store is not polled.
	At time.Time
	// Steps prepares a store with At for Step, Seek and Recent.
	Steps bool
}

// Store is the server's tree as its files tell it. It keeps no file open, and
// is safe for concurrent use.
type Store struct {
	options Options

	// turn keeps Poll and Walk apart. Walk cannot use mu for that: a visitor
	// that called Lookup would deadlock with a waiting Poll.
	turn sync.Mutex

	mu      sync.RWMutex
	replica *replica
	// at is the moment of the past that is shown, if any, and archive the files that it came from.
	at      time.Time
	archive *archive
	// These are guarded by turn. copies is nil until GoOnlyForward, and moved is of the last move.
	copies past.Copies
	moved  changeList
	// ahead is nil unless the last move was one of playOn.
	ahead *readAhead
}

// Open reads the newest valid snapshot and the transactions logged after it.
// With At, that is the newest snapshot that was finished by then.
func Open(ctx context.Context, options Options) (*Store, error) {
	options.Root = path.Clean(cmp.Or(options.Root, "/"))
	if !options.At.IsZero() {
		return openPast(ctx, options)
	}
	loaded, err := load(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Store{options: options, replica: loaded}, nil
}

// OpenStream reads one snapshot as it arrives, and keeps the subtree at root. Such a store is not polled.
func OpenStream(ctx context.Context, packed io.Reader, root string) (*Store, error) {
	s, err := readPacked(ctx, packed, root, nil)
	if err != nil {
		return nil, err
	}
	return &Store{options: Options{Root: root}, replica: &replica{tree: s.tree, newest: s.newest}}, nil
}

// Lookup finds a node at or below Root.
func (s *Store) Lookup(path string) (znode.Record, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	n := s.replica.tree.find(path)
	if n == nil || !znode.Within(s.options.Root, path) {
		return znode.Record{}, false
	}
	return s.recordOf(n), true
}

// Read gives a node as Walk and Lookup would, or says that it is gone.
func (s *Store) Read(path string) (znode.Update, znode.Record) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	dir, name := znode.Split(path)
	n := s.replica.tree.find(path)
	if n == nil {
		return znode.Update{Dir: dir, Name: name, Answer: znode.Gone}, znode.Record{}
	}
	return znode.Update{Dir: dir, Name: name, Answer: znode.Present, Stat: n.clientStat(), Data: n.data}, s.recordOf(n)
}

func (s *Store) recordOf(n *node) znode.Record {
	return znode.Record{
		Czxid:           n.stat.Czxid,
		Ctime:           n.stat.Ctime,
		BecameFirst:     n.becameFirst,
		Pzxid:           n.stat.Pzxid,
		ChildrenChanged: n.childrenChanged,
		LastChild:       n.lastChild,
		Type:            n.kind,
		Wrapped:         n.stat.Cversion < 0 && n.stat.Czxid != 0,
		Doubtful:        s.replica.doubtful,
	}
}

// Walk visits Root and all below it, each parent before its children and
// siblings by name. Dir is the parent's path; "/" has dir "/" and no name.
// Stat is as a client would see it, and data is cut to its first 1,024 bytes.
// The visitor may keep data but not change it, and may call any method but
// Poll and Walk.
func (s *Store) Walk(visit func(dir, name string, stat znode.Stat, data []byte)) {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.replica.tree.walk(func(dir, name string, n *node) { visit(dir, name, n.clientStat(), n.data) })
}

// Poll reads what the logs have gained and returns, sorted, the paths whose
// Record changed, came or went. They are valid even beside an error.
//
// It reads the files afresh when the server has rewritten the log, or when a
// new snapshot makes up for lost transactions. Then, and when Doubtful
// changes, it returns every path, so callers need no special case.
func (s *Store) Poll() (changed []string, err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	files, err := listFiles(s.options)
	if err != nil {
		return nil, err
	}

	current, paths := s.replica, new(changeList)
	wasDoubtful, rewritten := current.doubtful, current.cursor.rewritten()
	if !rewritten {
		s.mu.Lock()
		err = current.follow(newArchive(s.options, files), paths)
		s.mu.Unlock()
	}
	if err == nil && (rewritten || current.gainsFrom(files.newestSnapshot())) {
		err = s.reload()
	}

	if s.replica != current {
		current.tree.addPaths(paths)
	}
	if s.replica != current || current.doubtful != wasDoubtful {
		s.replica.tree.addPaths(paths)
	}
	return paths.sorted(), err
}

func (s *Store) reload() error {
	loaded, err := load(context.Background(), s.options)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replica = loaded
	return nil
}

// AsOf is the last transaction and its time. With a lone snapshot it is the
// newest of each in it; the time is zero if no node was ever created.
// With At, the time is the moment shown.
func (s *Store) AsOf() (znode.Zxid, time.Time) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	newest := s.replica.newest
	if newest.time == 0 || !s.at.IsZero() {
		return newest.zxid, s.at
	}
	return newest.zxid, newest.time.Time()
}

// Notices are the fallbacks, gaps and bad checksums met, each naming its file.
// They are safe to print.
func (s *Store) Notices() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.replica.notices)
}

// Doubtful reports that the tree was read past a gap or damage, so that it may
// have nodes that had gone and lack some that were there. Notices says why.
func (s *Store) Doubtful() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replica.doubtful
}

// Ended says of each session whether it was over at AsOf. It says nothing unless the logs reach AsOf, as a snapshot lists its sessions before its nodes.
func (s *Store) Ended(ids iter.Seq[znode.SessionID]) map[znode.SessionID]bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	ended := map[znode.SessionID]bool{}
	if r := s.replica; r.knowsAllSessions() {
		for id := range ids {
			ended[id] = r.tree.sessions[id] == nil
		}
	}
	return ended
}

func (r *replica) knowsAllSessions() bool { return !r.doubtful && r.applied >= r.newest.zxid }
