package datadir

import (
	"cmp"
	"hash/adler32"
	"slices"

	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

const testSession = 0x100003fad120000

func fileHeader(magic string) *wire.Encoder {
	e := &wire.Encoder{Buf: []byte(magic)}
	e.Int32(2)
	e.Int64(0)
	return e
}

// timeOf gives each zxid a time of its own.
func timeOf(zxid znode.Zxid) znode.Millis { return 1_700_000_000_000 + znode.Millis(zxid) }

type storedNode struct {
	path         string
	czxid, pzxid znode.Zxid
	creates      int32
	owner        znode.SessionID
	data         []byte
	// ctime is that of timeOf, unless it is set.
	ctime znode.Millis
}

func snapshotOf(sessions []znode.SessionID, nodes ...storedNode) []byte {
	e := fileHeader(snapshotMagic)
	e.Int32(int32(len(sessions)))
	for _, session := range sessions {
		e.Int64(int64(session))
		e.Int32(30_000)
	}
	e.Int32(0) // access lists
	for _, n := range slices.Concat([]storedNode{{}}, nodes) {
		e.Text(n.path)
		e.Bytes(n.data)
		ctime := int64(cmp.Or(n.ctime, timeOf(n.czxid)))
		for _, v := range []int64{-1, int64(n.czxid), int64(n.czxid), ctime, ctime} {
			e.Int64(v)
		}
		e.Int32(0)
		e.Int32(n.creates)
		e.Int32(0)
		e.Int64(int64(n.owner))
		e.Int64(int64(max(n.pzxid, n.czxid)))
	}
	e.Text("/")
	e.Int64(int64(adler32.Checksum(e.Buf)))
	e.Text("/")
	return e.Buf
}

func frameOf(zxid znode.Zxid, op wire.Op, body []byte) []byte {
	return frameBy(testSession, zxid, op, body)
}

func frameBy(session znode.SessionID, zxid znode.Zxid, op wire.Op, body []byte) []byte {
	var record, frame wire.Encoder
	record.Int64(int64(session))
	record.Int32(0)
	record.Int64(int64(zxid))
	record.Int64(int64(timeOf(zxid)))
	record.Int32(int32(op))
	record.Buf = append(record.Buf, body...)
	frame.Int64(int64(adler32.Checksum(record.Buf)))
	frame.Bytes(record.Buf)
	return append(frame.Buf, endMark)
}

func createFrame(zxid znode.Zxid, path string, parentCreates int32) []byte {
	var body wire.Encoder
	body.Text(path)
	body.Bytes(nil)
	body.ACL([]znode.ACL{{Perms: 31, Scheme: "world", ID: "anyone"}})
	body.Bool(false)
	body.Int32(parentCreates)
	return frameOf(zxid, wire.OpCreate, body.Buf)
}

func deleteFrame(zxid znode.Zxid, path string) []byte {
	var body wire.Encoder
	body.Text(path)
	return frameOf(zxid, wire.OpDelete, body.Buf)
}

// logOf pads the frames with zeros, as the server does.
func logOf(frames ...[]byte) []byte {
	return slices.Concat(fileHeader("ZKLG").Buf, slices.Concat(frames...), make([]byte, 256))
}

// withDigest adds what servers from 3.6 on do, which names the last transaction before the snapshot's end.
func withDigest(snapshot []byte, last znode.Zxid) []byte {
	e := wire.Encoder{Buf: snapshot}
	e.Int64(int64(last))
	e.Int32(2)
	e.Int64(0)
	e.Int64(int64(adler32.Checksum(e.Buf)))
	return e.Buf
}
