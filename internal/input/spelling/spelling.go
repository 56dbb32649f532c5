// Package spelling guesses the word that a user meant.
package spelling

import "strings"

// Suggest names the word that was probably meant, or else all of them.
func Suggest[Word ~string](typed Word, words []Word) string {
	if word, ok := Nearest(typed, words); ok {
		return `did you mean "` + string(word) + `"?`
	}
	var all []string
	for _, word := range words {
		all = append(all, string(word))
	}
	return "want one of " + strings.Join(all, ", ")
}

// Nearest finds a word that differs only in case, dashes and one short stretch.
func Nearest[Word ~string](typed Word, words []Word) (best Word, found bool) {
	plain := func(word Word) string {
		return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(string(word)))
	}
	least := 3
	for _, word := range words {
		a, b := plain(typed), plain(word)
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		if differing := max(len(a), len(b)); differing < least {
			best, found, least = word, true, differing
		}
	}
	return best, found
}
