package datadir

import (
	"errors"
	"fmt"
	"strings"

	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

// moment is a point in the server's history.
type moment struct {
	zxid znode.Zxid
	time znode.Millis
}

// txn is one logged transaction. Its body is valid until the next is read.
type txn struct {
	moment
	position position
	session  znode.SessionID
	// request is the client's number for it, and 0 if the server acted by itself.
	request int32
	op      wire.Op
	// cause is why the nodes that it deletes go. The reader sets it from sessions.causeOf.
	cause znode.Cause
	body  []byte
}

const txnHeaderSize = 32

func decodeTxn(record []byte) txn {
	d := wire.NewDecoder(record)
	session := znode.SessionID(d.Int64())
	request := d.Int32()
	at := moment{znode.Zxid(d.Int64()), znode.Millis(d.Int64())}
	return txn{moment: at, session: session, request: request, op: wire.Op(d.Int32()), body: record[txnHeaderSize:]}
}

// digest is the end of the body, where servers from 3.6 on put their digest of the tree.
func (x txn) digest() []byte { return x.body[max(0, len(x.body)-digestSize):] }

// isWrite reports whether x is sure to leave its zxid on a node. A multi may have failed.
func (x txn) isWrite() bool {
	switch x.op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL, wire.OpDelete, wire.OpDeleteContainer, wire.OpSetData:
		return true
	case wire.OpCloseSession:
		return len(wire.NewDecoder(x.body).Texts()) > 0
	}
	return false
}

// apply changes the tree as the server did.
//
// A snapshot is written while transactions go on, so it may already hold the
// effect of x, or of later ones. Each change therefore compares zxids first,
// and leaves alone what is newer than itself.
func (t *tree) apply(x txn) error {
	d := wire.NewDecoder(x.body)
	switch x.op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL:
		c := decodeCreation(x, d)
		if d.Err() == nil {
			return t.create(c, x.moment)
		}
	case wire.OpDelete, wire.OpDeleteContainer:
		logged := d.Bytes()
		path, isOwn := t.ephemerals[x.session][string(logged)]
		if !isOwn {
			path = string(logged)
		}
		t.remove(path, x.moment)
	case wire.OpSetData, wire.OpReconfig:
		path, data := d.Text(), d.Bytes()
		version := d.Int32()
		if n := t.need(path); d.Err() == nil && n != nil && n.stat.Mzxid <= x.zxid {
			t.save(path, n)
			n.setData(data)
			t.noteEvent(znode.Changed, path, n)
			n.stat.Version = version
			n.stat.Mzxid, n.stat.Mtime = x.zxid, x.time
		}
	case wire.OpSetACL:
		path := d.Text()
		skipACL(d)
		version := d.Int32()
		if n := t.need(path); n != nil && n.stat.Czxid <= x.zxid {
			t.save(path, n)
			n.stat.Aversion = max(n.stat.Aversion, version)
		}
	case wire.OpMulti:
		return x.eachPart(t.apply)
	case wire.OpCloseSession:
		t.closeSession(x)
	case wire.OpCreateSession, wire.OpError, wire.OpCheck:
	default:
		return fmt.Errorf("unknown type %d", x.op)
	}
	return d.Err()
}

// eachPart applies the parts of a multi, unless it failed.
func (x txn) eachPart(apply func(txn) error) error {
	d := wire.NewDecoder(x.body)
	parts := make([]txn, d.Count(8))
	for i := range parts {
		parts[i] = txn{moment: x.moment, session: x.session, cause: x.cause, op: wire.Op(d.Int32()), body: d.Bytes()}
		switch {
		case d.Err() != nil || parts[i].op == wire.OpMulti:
			return wire.ErrMalformed
		case parts[i].op == wire.OpError:
			// A failed multi is logged with the parts before the failure intact.
			return nil
		}
	}
	for _, part := range parts {
		if err := apply(part); err != nil {
			return err
		}
	}
	return d.Err()
}

type creation struct {
	path  string
	data  []byte
	kind  znode.NodeType
	owner znode.SessionID
	// parentCreates is the parent's count of creates, this one included.
	parentCreates int32
}

func decodeCreation(x txn, d *wire.Decoder) creation {
	c := creation{path: d.Text(), data: d.Bytes(), kind: znode.TypePersistent}
	skipACL(d)
	switch {
	case x.op == wire.OpCreateContainer:
		c.kind = znode.TypeContainer
	case x.op == wire.OpCreateTTL:
		c.kind = znode.TypeTTL
	case d.Bool():
		c.kind, c.owner = znode.TypeUnknown, x.session
	}
	c.parentCreates = d.Int32()
	return c
}

func skipACL(d *wire.Decoder) {
	for range d.Count(12) {
		d.Int32()
		d.Bytes()
		d.Bytes()
	}
}

// parentAt finds the parent that path had at the given moment, if the tree
// keeps path and that parent has not been deleted or replaced since.
func (t *tree) parentAt(path string, at moment) (parent *node, dir, name string) {
	if !strings.HasPrefix(path, "/") { // as in a record that was cut short
		return nil, "", ""
	}
	dir, name = znode.Split(path)
	if name == "" || !t.keeps(path) {
		return nil, dir, name
	}
	if t.likelyParent.node == nil || t.likelyParent.path != dir {
		t.likelyParent = nodeAtPath{dir, t.need(dir)}
	}
	if parent = t.likelyParent.node; parent != nil && parent.stat.Czxid > at.zxid {
		parent = nil
	}
	return parent, dir, name
}

// errNodeIsThere means that the logs do not belong with the snapshot. A snapshot may
// lack a node, or hold a later one, but it never holds one that was deleted before it began.
var errNodeIsThere = errors.New("an older node has its path")

func (t *tree) create(c creation, at moment) (conflict error) {
	parent, dir, name := t.parentAt(c.path, at)
	if parent == nil {
		return nil
	}
	t.save(dir, parent)
	// Like the server, stop counting where the counter would overflow.
	if c.parentCreates > parent.stat.Cversion {
		parent.stat.Cversion = c.parentCreates
		t.childrenChanged(dir, parent, at)
	}
	n := parent.children[name]
	if n != nil && n.stat.Czxid < at.zxid {
		t.dateHolders()
		n, conflict = nil, errNodeIsThere
	}
	if n == nil {
		n = t.spareNodes.Take()
		*n = node{
			stat:            znode.Stat{Czxid: at.zxid, Mzxid: at.zxid, Pzxid: at.zxid, Ctime: at.time, Mtime: at.time, Owner: c.owner},
			childrenChanged: at.time,
		}
		n.setData(c.data)
		if c.owner != 0 && parent.childCount() == 0 {
			n.becameFirst = at.time
		}
		if conflict == nil {
			t.markAdded(c.path, n)
		}
		t.saveChild(c.path, parent)
		t.addChild(parent, name, n)
		t.noteMove(dir, parent, childMove{namedNode{name, n}, false, at})
	}
	if n.stat.Czxid == at.zxid {
		n.kind, n.stat.Owner = c.kind, c.owner
		t.own(c.owner, c.path)
		t.markChanged(c.path, n)
		t.noteEvent(znode.Created, c.path, n)
	}
	if c.owner == 0 {
		t.likelyParent = nodeAtPath{c.path, n}
	}
	return conflict
}

func (t *tree) remove(path string, at moment) {
	parent, dir, name := t.parentAt(path, at)
	if parent == nil {
		return
	}
	t.save(dir, parent)
	t.childrenChanged(dir, parent, at)
	n := parent.children[name]
	if n == nil {
		n = t.need(path)
	}
	if n == nil || n.stat.Czxid > at.zxid {
		t.noteMove(dir, parent, childMove{left: true, at: at})
		return
	}
	t.saveChild(path, parent)
	t.noteEvent(znode.Deleted, path, n)
	delete(t.ephemerals[n.stat.Owner], path)
	t.removeChild(parent, name)
	if parent.childCount() == 0 {
		parent.lastChild = znode.FormerChild{Name: name, Owner: n.stat.Owner}
	}
	t.markRemoved(path, n)
	if len(n.children) > 0 { // the snapshot had later ones
		delete(t.undated, n)
	}
	t.noteMove(dir, parent, childMove{namedNode{name, n}, true, at})
}

func (t *tree) childrenChanged(dir string, parent *node, at moment) {
	if parent.stat.Pzxid <= at.zxid {
		parent.stat.Pzxid, parent.childrenChanged = at.zxid, at.time
		t.markChanged(dir, parent)
	}
}

func (t *tree) closeSession(x txn) {
	// From 3.6 on the record names the session's nodes, which moves the pzxid
	// of a parent whose child the snapshot already lacks. Where it does not,
	// the list fails to decode and is empty.
	for _, path := range wire.NewDecoder(x.body).Texts() {
		t.remove(path, x.moment)
	}
	for path := range t.ephemerals[x.session] {
		if n := t.find(path); n != nil && n.stat.Owner == x.session {
			t.remove(path, x.moment)
		}
	}
	delete(t.ephemerals, x.session)
}
