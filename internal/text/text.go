// Package text turns names, data and figures into text that is safe to print
// and quick to read.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
)

// Safe spells out control characters, direction overrides and invalid UTF-8,
// so that a node's name or data cannot drive the terminal.
func Safe(s string) string {
	if isPlainASCII(s) {
		return s
	}
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if hidden(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }

// isPlainWord reports one that a shell takes as it is.
func isPlainWord(word string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	return word != "" && word[0] != '=' && strings.Trim(word, plain) == "" // zsh expands a leading =
}

// Command joins words into a line that a shell reads back as the same words,
// and that is safe to print.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case isPlainWord(word):
			quoted[i] = word
		case Safe(word) == word:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = "$'" + escapeBytes(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// escapeBytes spells a word for $'…'. It avoids \u, which works only in a UTF-8 locale and not in macOS's bash.
func escapeBytes(word string) string {
	var out strings.Builder
	for _, b := range []byte(word) {
		switch {
		case b < ' ' || b > '~':
			fmt.Fprintf(&out, `\x%02x`, b)
		case b == '\\' || b == '\'':
			out.Write([]byte{'\\', b})
		default:
			out.WriteByte(b)
		}
	}
	return out.String()
}

// Width is the number of cells that a string takes in a terminal.
func Width(s string) int {
	if isPlainASCII(s) { // to look for graphemes takes far longer
		return len(s)
	}
	return ansi.StringWidth(s)
}

func isPlainASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Wrap breaks prose into lines only at spaces, so that a path or a flag can be
// copied; the usual wrappers also split "--yes".
func Wrap(prose string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(prose) {
		if last := len(lines) - 1; last >= 0 && Width(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Number writes n with thousands separators.
func Number[N ~int | ~int32 | ~int64](n N) string { return humanize.Comma(int64(n)) }

// Count writes n and its noun, which takes a plain "s" in the plural.
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Duration writes d in its two largest units, rounded down so that a lower
// bound stays one.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(big time.Duration, bigUnit string, small time.Duration, smallUnit string) string {
		if d%big < small {
			return fmt.Sprintf("%d%s", d/big, bigUnit)
		}
		return fmt.Sprintf("%d%s%d%s", d/big, bigUnit, d%big/small, smallUnit)
	}
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return pair(time.Minute, "m", time.Second, "s")
	case d < day:
		return pair(time.Hour, "h", time.Minute, "m")
	case d < 10*day:
		return pair(day, "d", time.Hour, "h")
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}
