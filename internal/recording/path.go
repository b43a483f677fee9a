package recording

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// A path is stored as a pattern, which the paths of one client share, and the ids that fill it.
// These bytes of a pattern stand for the ids. They are stored.
const (
	// escape is followed by a byte of the path that would else be taken for one of these.
	escape = iota
	// aUUID is in lower case, and takes 16 bytes.
	aUUID
	// someHex is followed by a count of bytes, each of which gives two digits in lower case.
	someHex
	// someDigits is followed by the width of a decimal number.
	someDigits
)

const (
	uuidLength = 36
	// A shorter run of hex digits may be a word, or a number.
	minHexRun, maxHexRun = 16, 254
)

// packPath appends the pattern of a path, and its ids.
func packPath(pattern, ids []byte, path string) (newPattern, newIDs []byte) {
	for path != "" {
		taken, hexRun := 1, runOf(path, isHex, maxHexRun)
		switch {
		case hexRun == 8 && isUUID(path):
			pattern, taken = append(pattern, aUUID), uuidLength
			ids = packHex(ids, path[:taken])
		case hexRun >= minHexRun:
			taken = hexRun &^ 1
			pattern = append(pattern, someHex, byte(taken/2))
			ids = packHex(ids, path[:taken])
		case isDigit(path[0]):
			taken = runOf(path, isDigit, minHexRun)
			pattern = append(pattern, someDigits, byte(taken))
			var number uint64
			for _, digit := range []byte(path[:taken]) {
				number = number*10 + uint64(digit-'0')
			}
			ids = binary.AppendUvarint(ids, number)
		case !standsForItself(path[0]):
			pattern = append(pattern, escape, path[0])
		default:
			pattern = append(pattern, path[0])
		}
		path = path[taken:]
	}
	return pattern, ids
}

// unpackPath appends the path that a pattern and the next ids of the file stand for.
func (d *decoder) unpackPath(path []byte, pattern string) []byte {
	for i := 0; i < len(pattern) && !d.failed; i++ {
		c := pattern[i]
		if standsForItself(c) {
			plain := pattern[i:]
			plain = plain[:runOf(plain, standsForItself, len(plain))]
			path, i = append(path, plain...), i+len(plain)-1
			continue
		}
		if c == aUUID {
			path = appendUUID(path, d.take(16))
			continue
		}
		i++
		switch {
		case i == len(pattern):
			d.failed = true
		case c == escape:
			path = append(path, pattern[i])
		case c == someHex:
			path = hex.AppendEncode(path, d.take(uint64(pattern[i])))
		default:
			path = appendPadded(path, d.unsigned(), int(pattern[i]))
		}
	}
	return path
}

func appendUUID(path, id []byte) []byte {
	if id == nil {
		return path
	}
	const digits = "0123456789abcdef"
	uuid := [uuidLength]byte{8: '-', 13: '-', 18: '-', 23: '-'}
	for i, at := range [...]uint8{0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34} {
		uuid[at], uuid[at+1] = digits[id[i]>>4], digits[id[i]&0xf]
	}
	return append(path, uuid[:]...)
}

func appendPadded(path []byte, number uint64, width int) []byte {
	path = append(path, make([]byte, width)...)
	digits := path[len(path)-width:]
	for i := range slices.Backward(digits) {
		digits[i] = '0' + byte(number%10)
		number /= 10
	}
	return path
}

// packHex takes pairs of digits, with dashes between the pairs.
func packHex(ids []byte, digits string) []byte {
	for i := 0; i < len(digits); i += 2 {
		if digits[i] == '-' {
			i++
		}
		ids = append(ids, hexValue(digits[i])<<4|hexValue(digits[i+1]))
	}
	return ids
}

func isUUID(text string) bool {
	if len(text) < uuidLength {
		return false
	}
	for i := range uuidLength {
		dash := i == 8 || i == 13 || i == 18 || i == 23
		if dash && text[i] != '-' || !dash && !isHex(text[i]) {
			return false
		}
	}
	return true
}

func runOf(text string, accept func(byte) bool, most int) int {
	n := 0
	for n < min(len(text), most) && accept(text[n]) {
		n++
	}
	return n
}

func standsForItself(c byte) bool { return c > someDigits }
func isDigit(c byte) bool         { return '0' <= c && c <= '9' }
func isHex(c byte) bool           { return isDigit(c) || 'a' <= c && c <= 'f' }
func hexValue(c byte) byte        { return c&0xf + 9*(c>>6) }
