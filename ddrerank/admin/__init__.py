"""What admins and operators do to a store that is being served."""
