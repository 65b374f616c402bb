"""The paper's figures and claims, and the rule that judges each claim on our tables."""
