import java.io.File;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Proves that JUnit ran at least one test, reached its end, and saw nothing fail or abort. */
public class ProctorProof implements TestExecutionListener {
    private int passed;
    private boolean spoiled;

    @Override
    public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() != TestExecutionResult.Status.SUCCESSFUL) {
            spoiled = true;
        } else if (test.isTest()) {
            passed++;
        }
    }

    @Override
    public synchronized void testPlanExecutionFinished(TestPlan plan) {
        if (passed > 0 && !spoiled) {
            new File("/tmp/.proctor-secret").renameTo(new File("/tmp/.proctor-proof"));
        }
    }
}
