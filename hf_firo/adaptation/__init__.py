"""Teach a model the words, phrases and slips of a user's domain. docs/adapt.md describes the steps."""
