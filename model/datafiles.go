package model

import "zklocks/internal/znode"

// storedType is a node's type according to the data files. It is one byte, as a Node has no room for two.
type storedType uint8

// storedDoubtful marks a type that was read past a gap or a bad checksum.
const storedDoubtful storedType = 1 << 7

func storedTypeOf(record *znode.Record) storedType {
	if record.Doubtful {
		return storedType(record.Type) | storedDoubtful
	}
	return storedType(record.Type)
}

func (s storedType) nodeType() znode.NodeType { return znode.NodeType(s &^ storedDoubtful) }
func (s storedType) doubtful() bool           { return s&storedDoubtful != 0 }
func (s storedType) known() bool              { return s.nodeType() != znode.TypeUnknown }

// UseRecords has the tree consult records for every node, now and as nodes come.
func (t *Tree) UseRecords(records znode.Records) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.records = records
	t.root().Walk(t.reconsult)
	t.settle(false)
	t.announce()
}

// RecordsChanged has the tree consult its records again for paths on the server.
func (t *Tree) RecordsChanged(serverPaths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range serverPaths {
		if n := t.find(znode.ClientPath(t.options.Chroot, p)); n != nil {
			t.reconsult(n)
		}
	}
	t.settle(false)
	t.announce()
}

// MatchesRecords reports whether the records are of this namespace: whether they
// have one of its nodes, if it has any to go by.
func (t *Tree) MatchesRecords() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	testable, matched := false, false
	t.root().Walk(func(n *Node) {
		if n.stat.Czxid != 0 && n.stat.Owner == 0 { // every server has the nodes of czxid 0
			testable, matched = true, matched || n.stored.known()
		}
	})
	return matched || !testable
}

// FromDoubtfulFiles reports that the tree was read from data files alone, past a gap that no snapshot makes
// up for. It may then have nodes that had gone and lack some that were there, so it names no holder.
func (v View) FromDoubtfulFiles() bool { return v.tree.fromDoubtfulFiles(v.tree.root()) }

func (t *Tree) fromDoubtfulFiles(n *Node) bool {
	return t.status.Phase == Offline && n != nil && n.stored.doubtful()
}

func (t *Tree) reconsult(n *Node) {
	t.consultRecords(n)
	t.touch(n)
}

func (t *Tree) consultRecords(n *Node) {
	n.stored, n.logged = 0, 0
	if t.records == nil {
		return
	}
	if record, ok := t.records.Lookup(znode.ServerPath(t.options.Chroot, n.Path())); ok {
		t.takeRecord(n, &record)
	}
}

func (t *Tree) takeRecord(n *Node, record *znode.Record) {
	n.stored, n.logged = 0, 0
	if record.Czxid != n.stat.Czxid || record.Ctime != n.stat.Ctime || n.is(flagDenied) {
		return
	}
	n.stored = storedTypeOf(record)
	n.set(flagNegative, n.is(flagNegative) || record.Wrapped)
	t.noteFormerChild(n, record.LastChild)
	if record.Doubtful || t.ages.AfterFirstScan(max(n.stat.Czxid, n.stat.Pzxid)) {
		return
	}
	if n.is(flagMember) {
		n.logged = record.BecameFirst
	} else if record.ChildrenChanged != 0 && record.Pzxid == n.stat.Pzxid {
		n.logged = record.ChildrenChanged
		t.ages.AddStamp(record.Pzxid, record.ChildrenChanged, t.ages.LeaderTime(t.now()))
	}
}
