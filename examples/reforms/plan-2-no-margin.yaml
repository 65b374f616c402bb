# A reform of england-plan-2.
description: From 2027, interest is RPI alone, whatever a borrower earns.
parameters:
  top_margin: {values: {2027: 0}}
