package steps

import (
	"net/http"
	"regexp"
)

// Mocks answer for what an operator reaches beyond the API server.
type Mocks struct {
	Exec Answers
	HTTP Responses
}

// Response is what the operator's requests to another service get.
type Response struct {
	// Match is a regular expression, to be found in the method and the URL joined by a space.
	Match  string `json:"match"`
	Status int    `json:"status"`
	Body   string `json:"body"`
}

// Stores reports whether it has no answer of its own, and so keeps what is put.
func (r Response) Stores() bool { return r.Status == 0 && r.Body == "" }

// Responses are tried in order.
type Responses []Response

// To returns the first that matches the request.
func (all Responses) To(request *http.Request) (Response, bool) {
	for _, response := range all {
		if matches, _ := regexp.MatchString(response.Match, request.Method+" "+request.URL.String()); matches {
			return response, true
		}
	}
	return Response{}, false
}
