// Package clientconfig turns the client.properties that Kafka's own tools take
// with --command-config into options for a franz-go client. [Options] does that
// in one call. [Read] gives a [File], which also explains a failed handshake.
//
// It does TLS, PLAIN, SCRAM, OAuth, MSK IAM and Kerberos. Tokens, AWS keys and
// tickets are fetched at the first login and renewed as they expire, so make the
// options once and share them between clients. Like Kafka's tools, it also reads
// the AWS SDK's files and variables, krb5.conf, and a JAAS file that KAFKA_OPTS names.
//
// A file that asks for something unsupported is refused, never served with less
// security. No error holds a password, key or token.
//
// No other package of the library imports this one, so a program that does not
// import it links none of its dependencies.
package clientconfig
