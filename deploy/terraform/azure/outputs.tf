output "registry" {
  description = "Push the images here."
  value       = azurerm_container_registry.images.login_server
}

output "vault" {
  description = "Set the secrets here."
  value       = azurerm_key_vault.secrets.name
}

output "runs" {
  description = "Each job uploads its summary and its runs to a directory here."
  value       = "${azurerm_storage_account.runs.primary_blob_endpoint}${azurerm_storage_container.runs.name}"
}
