// Prints msk-signatures.json: the logins that Amazon's library makes for made-up
// keys. It dials nothing. With software.amazon.msk:aws-msk-iam-auth:2.3.2, its
// dependencies and kafka-clients in the directory lib:
//
//   AWS_EC2_METADATA_DISABLED=true java -cp 'lib/*' Sign.java > msk-signatures.json
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.*;
import javax.security.auth.callback.Callback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import software.amazon.awssdk.auth.credentials.*;
import software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler;
import software.amazon.msk.auth.iam.internals.*;

public class Sign {
    public static void main(String[] args) throws Exception {
        var json = new ObjectMapper();
        var all = new ArrayList<Map<String, Object>>();
        String id = "AKIDEXAMPLE", secret = "fake/secret+key";
        for (String session : List.of("", "fake/session+token==")) {
            String region = session.isEmpty() ? "eu-west-1" : "us-gov-west-1";
            String host = "b-1.example.abc123.c2.kafka." + region + ".amazonaws.com";
            AwsCredentials keys = session.isEmpty()
                ? AwsBasicCredentials.create(id, secret) : AwsSessionCredentials.create(id, secret, session);
            System.setProperty("aws.region", region);
            System.setProperty("aws.accessKeyId", id);
            System.setProperty("aws.secretAccessKey", secret);
            System.setProperty("aws.sessionToken", session);
            var handler = new IAMOAuthBearerLoginCallbackHandler();
            handler.configure(Map.of(), "OAUTHBEARER", List.of());

            // The library reads the clock twice, and a slow first round comes to under 900 seconds.
            byte[] payload = null;
            OAuthBearerTokenCallback callback = null;
            for (int round = 0; round < 3; round++) {
                payload = new AWS4SignedPayloadGenerator().signedPayload(AuthenticationRequestParams.create(host, keys, "test"));
                callback = new OAuthBearerTokenCallback();
                handler.handle(new Callback[] {callback});
            }
            var url = new String(Base64.getUrlDecoder().decode(callback.token().value()));
            all.add(new TreeMap<>(Map.of("host", host, "id", id, "secret", secret, "session", session,
                "payload", json.readTree(payload), "url", url.replaceFirst("User-Agent=.*", "User-Agent=test"))));
        }
        System.out.println(json.writerWithDefaultPrettyPrinter().writeValueAsString(all));
    }
}
