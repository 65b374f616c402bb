# A reform of england-plan-5.
description: The repayment threshold rises to 30,000 pounds in 2028, and follows RPI from there.
parameters:
  threshold: {values: {2028: 30000}}
