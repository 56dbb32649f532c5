// Package doctest runs the code and commands that the README shows, and checks the docs' links.
package doctest
