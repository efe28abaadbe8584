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
//
// # Properties
//
//   - security.protocol, sasl.mechanism and bootstrap.servers.
//   - sasl.jaas.config. For a password it names PlainLoginModule or ScramLoginModule,
//     with username, password and, for a delegation token, tokenauth. If it is not set,
//     KafkaClient is read from the JAAS file.
//   - ssl.truststore.location and ssl.truststore.password, or ssl.truststore.certificates.
//     Without a trust store, the system's authorities are trusted.
//   - ssl.keystore.location, ssl.keystore.password and ssl.key.password, or
//     ssl.keystore.key and ssl.keystore.certificate.chain. A PEM key may be encrypted
//     PKCS #8. A PKCS12 store holds one key, under the store's password.
//   - ssl.endpoint.identification.algorithm. An empty value turns off the check of the
//     host name. The chain is always verified.
//   - ssl.enabled.protocols, which may name TLSv1.2 and TLSv1.3.
//
// For OAuth, sasl.login.callback.handler.class says which settings count:
//
//   - Kafka's handler takes sasl.oauthbearer.token.endpoint.url, and the JAAS options
//     clientId, clientSecret, scope and extension_*, or Kafka 4.1's properties for them.
//     A file: URL names a token file, which is read at each login.
//   - Strimzi's handler takes oauth.token.endpoint.uri, oauth.client.id,
//     oauth.client.secret, oauth.scope, oauth.audience and oauth.sasl.extension.*, or
//     variables such as OAUTH_CLIENT_SECRET. oauth.access.token.location names a token file.
//
// MSK IAM takes awsProfileName, and awsRoleArn with its awsRole* options and awsStsRegion.
// Kerberos reads the krb5.conf that KAFKA_OPTS or KRB5_CONFIG names, or the one in /etc.
//
// Other properties are ignored. Config providers, and unknown Java classes that would
// take part in the handshake, are refused.
//
// # Reading the file
//
// A store's type is told from its content, and relative paths start at the working
// directory. The file and each store may be up to 4 MiB.
//
// As in Kafka, a value in sasl.jaas.config is unescaped twice, and the file is
// ISO-8859-1, so é is written \u00e9. A file that starts with a byte-order mark is read as
// the UTF-8 or UTF-16 that it is.
package clientconfig
