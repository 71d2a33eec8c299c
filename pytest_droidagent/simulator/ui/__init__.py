"""The simulated phone's widget kit: views, layout, hierarchy dumps and drawing."""
