//! A real browser, driven through WebDriver.
