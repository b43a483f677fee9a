package znode

// Answer is what reading a node gave.
type Answer uint8

// The answers to a read.
const (
	Present Answer = iota
	Gone
	Denied
)

// Update is the result of reading one node.
type Update struct {
	// Dir and Name are as Split gives them.
	Dir, Name string
	Answer    Answer
	Stat      Stat
	Data      []byte
	// Record is set by a source that is also the tree's Records, to spare it a Lookup.
	Record *Record
	// Listed says that Children is the node's whole listing.
	Listed   bool
	Children []string
	// Unread is set by the tree: the listed children that the tree does not have.
	// The source must read each, as the node is not judged until it has.
	Unread []string
}
